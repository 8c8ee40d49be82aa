import html
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortyard.text import folding
from sortyard.text.likeness import likeness


def words(text):
    offsets, data = folding.text_buffers(pa.array([text]))
    characters, starts, hashes = folding.word_space(offsets)
    count = folding.split_words(data, 0, offsets[1], folding.folding_table(), characters, starts, hashes)
    letters = "".join(chr(entry & 0xFFFFFF) for entry in characters[: starts[count]])
    return [letters[starts[at] : starts[at + 1]] for at in range(count)]


def plain_words(text):
    folded = "".join(map(folding.fold_character, html.unescape(html.unescape(text))))
    for kind, run in groupby(folded, folding.kind_of):
        if kind != folding.SPACE:
            word = "".join(run)
            yield from word if kind >= folding.IDEOGRAPH else [word]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.text(st.characters(max_codepoint=0x6FF, exclude_categories=["Cn"]) | st.sampled_from("茶ｍ①😀ﷺ &;"))
)
def test_the_kernel_splits_as_plain_python_does(text):
    assert words(text) == list(plain_words(text))


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.lists(st.sampled_from([*"&&;;#x- é\0", "amp", "not", "in", "39", "d800"])).map("".join)))
def test_entities_are_decoded_as_html_does_and_stay_in_their_rows(texts):
    texts = [f"&lt;{text}" for text in texts]
    offsets, data = folding.text_buffers(pa.array(texts, pa.string()))
    found = [data[start:end].tobytes().decode() for start, end in pairwise(offsets)]
    assert found == [html.unescape(html.unescape(text)) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ŻÓŁTY Sér 750ml", ["zolty", "ser", "750", "ml"]),
        ("M&amp;amp;M&#39;s&nbsp;Straße", ["m", "&", "m", "'", "s", "strasse"]),
        ("绿茶５００ｍｌ", ["绿", "茶", "500", "ml"]),
        ("МОЛОКО\x00\t٣", ["молоко", "3"]),
        pytest.param("a&amp;&#" + "1" * 5000 + ";b", ["a", "&", "b"], id="an endless entity"),
        ("\x00\x07 \u200b\ufeff", []),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_fingerprints_follow_the_folded_words_in_slices_and_past_nulls():
    texts = pa.array(["x", "Café  noir", None, "CAFE&nbsp;NOIR", "noir café", " "])[1:]
    first, null, same, swapped, blank = folding.fingerprints(texts)
    assert first == same != swapped
    assert null == blank == 0


def test_broken_utf8_is_a_space():
    broken, whole = folding.fingerprints(pa.array([b"tea\xff\xe4\xb8bag\xf0", b"tea bag"]))
    assert broken == whole


def test_likeness_falls_as_fewer_features_are_shared():
    found = likeness("Whole milk", pa.array(["MILK whole", "whole milky", "whole wheat", "tea", ""]))
    assert found[0] == 1
    assert np.all(np.diff(found[:4]) < 0)
    assert list(found[3:]) == [0, 0]
