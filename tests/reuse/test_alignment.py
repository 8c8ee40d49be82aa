import random
import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sortyard.reuse.alignment import Document, Passage, covered, without_repeats
from sortyard.reuse.boilerplate import Common
from sortyard.reuse.made_up import LICENCE, formulaic, prose, rewritten
from sortyard.reuse.prints import PLACE, PLACE_BITS, VERSION, prints_of
from sortyard.reuse.seeds import groups_of_matches, seeds_of, sieve_for
from sortyard.reuse.stock import stock_of
from sortyard.reuse.words import words_of
from sortyard.text.folding import fold_character

ALPHABETS = {
    "chinese": (range(0x4E00, 0x5200), ""),
    "japanese": ([*range(0x3042, 0x3093), *range(0x4E00, 0x4E30)], ""),
    "thai": (range(0xE01, 0xE2F), ""),
    "korean": (range(0xAC00, 0xB000), " "),
    "russian": (range(0x430, 0x450), " "),
    "arabic": (range(0x628, 0x63B), " "),
}


def align(text, source, others=(), common=()):
    return without_repeats(Document(text, stock_of(others), Common(*common)).passages(source))


def common_in(text, *parts):
    """What the join says of a text, given parts of it with their holders and whether they are fixed."""
    prints, marks = prints_of(words_of(text))[0], []
    for part, *facts in parts:
        held = np.isin(prints >> PLACE_BITS, prints_of(words_of(part))[0] >> PLACE_BITS)
        marks += [(int(place), *facts) for place in prints[held] & PLACE]
    return Common(*zip(*sorted(marks), strict=True))


def words_in(language, count, seed):
    draw, (letters, _) = random.Random(seed), ALPHABETS[language]
    size = 2 if language in ("chinese", "korean") else 5
    return ["".join(map(chr, draw.choices(letters, k=size))) for _ in range(count)]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text(st.sampled_from("aZé İß ﬁ😀.7\n\u0301-") | st.characters(codec="utf-8"), max_size=40))
def test_words_lie_in_order_inside_their_text(text):
    words = words_of(text)
    assert all(0 <= start < end <= len(text) for start, end in zip(words.starts, words.ends, strict=True))
    assert list(words.starts) == sorted(words.starts)
    assert all(fold_character(text[start]) for start in words.starts)


def test_words_keep_their_places_after_emoji_and_letters_that_grow():
    text = "👩‍🔬 İSTANBUL, Straße: cafe\u0301 ﬁne!"
    words = words_of(text)
    found = [text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]
    assert found == ["İSTANBUL", "Straße", "cafe\u0301", "ﬁne"]
    assert list(words.hashes) == list(words_of("istanbul STRASSE café fine").hashes)


@pytest.mark.parametrize("seed", range(30))
def test_a_verbatim_passage_has_exact_offsets(seed):
    copied = prose(24 + 12 * (seed % 5), seed)
    before, their_before = f"😀İß {prose(100, (seed, 1))} ", f"{prose(300, (seed, 2))}\n"
    text, source = (
        before + copied.upper() + " " + prose(50, 1000),
        f"{their_before}{copied} {prose(40, 1001)}",
    )
    start, their_start = len(before), len(their_before)
    assert align(text, source) == [(start, start + len(copied), their_start, their_start + len(copied))]


@pytest.mark.parametrize("seed", range(10))
def test_a_rewritten_passage_is_found_whole(seed):
    original = prose(96, seed)
    before, changed = prose(120, "own") + " ", rewritten(original, seed).replace(". ", "; ", 3)
    (passage,) = align(before + changed + " " + prose(60, "more"), prose(48, "theirs") + " " + original)
    assert (passage.start, passage.end) == (len(before), len(before + changed))


@pytest.mark.parametrize("language", ALPHABETS)
def test_any_script(language):
    space = ALPHABETS[language][1]
    own, copied, theirs = (words_in(language, count, count) for count in (150, 80, 200))
    before, source = space.join(own) + ". ", space.join(theirs) + ". " + space.join(copied)
    assert align(before, source) == []
    text = before + space.join(copied)
    assert align(text, source) == [(len(before), len(text), source.index(". ") + 2, len(source))]
    changed = [word if at % 9 else own[at] for at, word in enumerate(copied, 1)]
    changed[20] = changed[20] + "\n"
    text = unicodedata.normalize("NFD", before + space.join(changed))
    before = unicodedata.normalize("NFD", before)
    assert covered(align(text, source)) == pytest.approx(len(text) - len(before), rel=0.15)


def test_texts_on_one_subject_share_no_passage():
    ours = (
        "We measured blood pressure in 120 patients with chronic kidney disease. High blood pressure was "
        "frequent in older patients, and the risk of heart failure rose with the stage of kidney disease."
    )
    theirs = (
        "Heart failure is common in patients with chronic kidney disease. In this trial, lowering blood "
        "pressure slowed the loss of kidney function, and older patients had the highest risk of death."
    )
    assert align(ours, theirs) == []


def test_boilerplate_is_no_part_of_a_passage():
    copied = prose(60, 1)
    text = f"{copied} {LICENCE} {prose(60, 2)}"
    common = common_in(text, (LICENCE, 30, True))
    assert align(text, f"{copied} {LICENCE}")[0].end > len(copied + LICENCE)
    assert align(text, f"{copied} {LICENCE}", common=common) == [(0, len(copied), 0, len(copied))]
    assert align(text, LICENCE, common=common) == []


@pytest.mark.parametrize(
    ("words", "holders", "own", "left_out"),
    [(60, 25, 200, False), (60, 95, 200, True), (60, 25, 2000, True), (20, 25, 200, True)],
    ids=["a paragraph", "the rest of a form", "a slight part", "a sentence"],
)
def test_widespread_text_beside_a_licence(words, holders, own, left_out):
    shared = prose(words, "shared")
    text = f"{prose(own, 'own')} {shared} {LICENCE}"
    common = common_in(text, (shared, holders, False), (LICENCE, 100, True))
    assert covered(align(text, f"{shared} {LICENCE}", common=common)) == (0 if left_out else len(shared))


def test_edits_do_not_cut_a_widespread_paragraph_into_sentences():
    parts = [prose(15, part) for part in range(4)]
    text = f"{prose(200, 'own')} {' edited '.join(parts)}"
    common = common_in(text, *((part, 25, False) for part in parts))
    assert Document(text, stock_of([]), common).boilerplate == []


def test_stock_terms_are_no_passage_but_a_rewritten_copy_of_them_is():
    texts = [formulaic(number) for number in range(200)]
    stock = stock_of(texts)

    def found(stock, pairs):
        return sum(bool(Document(ours, stock, Common()).passages(theirs)) for ours, theirs in pairs)

    assert 10 * found(stock, pairwise(texts)) < found(stock_of([]), pairwise(texts))
    assert found(stock, ((rewritten(text, 0), text) for text in texts[:50])) == 50


def test_what_a_class_copies_does_not_become_a_stock_term():
    source = prose(96, "source")

    def loosely(seed):
        words = source.split()
        return " ".join(
            word if (at + seed) % 3 else prose(1, (seed, at))[:-1] for at, word in enumerate(words)
        )

    answers = [f"{prose(60, (n, 'own'))} {loosely(n)}" for n in range(15)]
    for answer in answers:
        assert covered(align(answer, source, [*answers, source])) > 0.9 * len(loosely(0))


@pytest.mark.parametrize("sentence", ["The quick brown fox jumps over the lazy dog. ", prose(70, 0) + " "])
def test_a_repeated_sentence_gives_matches_in_proportion(sentence):
    def matches(times):
        words = words_of(sentence * times)
        seeds = seeds_of(words.hashes, words.sizes)
        return sum(map(len, groups_of_matches(seeds, seeds)))

    assert matches(500) < 10.2 * matches(50)
    assert covered(align(sentence * 500, sentence * 300)) > 0.99 * len(sentence * 500)


@pytest.mark.parametrize("seed", range(5))
def test_the_sieve_changes_no_match(seed):
    ours, theirs = words_of(formulaic(seed)), words_of(f"{formulaic(-1 - seed)} {prose(300, seed)} " * 6)
    own = seeds_of(ours.hashes, ours.sizes)
    every, sieved = (seeds_of(theirs.hashes, theirs.sizes, *sieve) for sieve in ([], [sieve_for(own)]))
    assert len(sieved.hashes) < len(every.hashes) / 4
    first, second = ([group.tolist() for group in groups_of_matches(own, each)] for each in (every, sieved))
    assert first == second != []


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 30))))
def test_overlapping_passages_count_once(spans):
    passages = [Passage(start, start + size, 0, size) for start, size in spans]
    assert covered(passages) == len({at for each in passages for at in range(each.start, each.end)})
    assert without_repeats(passages) == without_repeats(passages[::-1] + passages)


def test_stored_fingerprints_keep_their_meaning():
    """Indexes hold these numbers. If they must change, `VERSION` must, and old indexes need converting."""
    prints, digest = prints_of(words_of("Łódź has 1,024 trams; 数据结构与算法 ภาษาไทยไม่มีช่องว่าง 한국어 문장"))
    assert (VERSION, len(prints), int(np.bitwise_xor.reduce(prints)), digest) == (
        1,
        14,
        2860080466310987807,
        -2536069912459862939,
    )
