"""The join, against a plain statement of its rule."""

import random
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest

from sortyard.reuse import meeting
from sortyard.reuse.buckets import unpacked
from sortyard.reuse.gathering import gather
from sortyard.reuse.made_up import prose
from sortyard.reuse.meeting import COPY, HIT, QUERY, SOURCE, meet, scatter, sieve_of
from sortyard.reuse.prints import PLACE_BITS, PRINT, prints_of
from sortyard.reuse.words import words_of

STEP = 100  # characters for each fingerprint


def batch_of(texts, roles):
    prints = [
        np.sort(np.array([h << PLACE_BITS | STEP * at for at, h in enumerate(text)], PRINT)) for text in texts
    ]
    numbers = np.arange(len(texts))
    columns = {
        "key": numbers - 5,
        "rank": -numbers,
        "roles": roles,
        "length": [STEP * len(text) for text in texts],
    }
    return pa.record_batch(columns | {"prints": [each.tobytes() for each in prints]})


def plainly(texts, roles, common, most):
    holders = defaultdict(list)
    for number in reversed(range(len(texts))):
        for value in set(texts[number]):
            holders[value].append(number)
    for value, numbers in holders.items():
        sources = [each for each in numbers if roles[each] & SOURCE]
        originals = [texts[each] for each in numbers if not roles[each] & COPY]
        if len(originals) > common:
            in_margin = sum(min(text.index(value), len(text) - text.index(value)) < 2 for text in originals)
            signs = in_margin > 0.75 * len(originals), len(originals) > most
            sources = [] if (all if len(sources) == 1 else any)(signs) else sources[:2]
        elif len(numbers) > common:
            sources = sources[:2] + [each for each in sources[2:] if not roles[each] & COPY]
        for query in (each for each in numbers if roles[each] & QUERY):
            for source in set(sources) - {query}:
                yield query - 5, source - 5, *(STEP * texts[each].index(value) for each in (query, source))


@pytest.mark.parametrize("seed", range(20))
def test_the_join_follows_its_rule_in_any_number_of_buckets(seed, monkeypatch):
    monkeypatch.setattr(meeting, "_HITS_AT_ONCE", 100)
    draw, buckets = random.Random(seed), 1 + seed % 7
    values = [draw.getrandbits(42) for _ in range(60)]
    texts = [draw.choices(values, range(60), k=draw.randrange(16)) for _ in range(30)]
    for value, holders in zip((1, 2, 3), (8, 14, 20), strict=True):  # openings
        for text in draw.sample(texts, holders):
            text.insert(0, value)
    roles = [
        draw.choice([QUERY] * (1 + seed % 4 * 3) + [SOURCE, QUERY | SOURCE]) | draw.choice([0, COPY])
        for _ in texts
    ]
    pieces = pa.table(scatter(batch_of(texts, roles), buckets, None))
    hits = []
    for bucket in set(pieces["bucket"].to_pylist()):
        for batch in meet(pieces.filter(pieces["bucket"].to_numpy() == bucket), 4, 7, buckets):
            hits += unpacked(batch["hits"], HIT)[0].tolist()
    assert sorted(hits) == sorted(plainly(texts, roles, 4, 7)) != []


@pytest.mark.parametrize(
    ("shared", "own", "most", "copy"),
    [
        (100, 20, 25, True),
        (100, 60, 200, False),
        (400, 300, 200, True),
        (400, 300, 25, False),
        (400, 500, 200, False),
    ],
)
def test_a_copy_may_add_more_to_a_long_text_unless_nearly_all_have_that(shared, own, most, copy):
    texts = [f"{prose(own, number)} {prose(shared, 'shared')}" for number in range(30)]
    prints = [prints_of(words_of(text))[0].tobytes() for text in texts]
    columns = {"key": range(30), "rank": [0] * 30, "roles": [QUERY | SOURCE] * 30, "prints": prints}
    pieces = scatter(pa.record_batch(columns | {"length": list(map(len, texts))}), 1, None)
    _, marks = gather(pa.Table.from_batches(meet(pa.table(pieces), 20, most, 1)), most)
    assert marks["copy"].to_pylist() == [copy] * 30


def test_a_bucket_too_large_to_pack_is_sorted_the_same_way():
    prints = np.arange(1, (1 << PLACE_BITS) + 10, dtype=PRINT) << PLACE_BITS
    prints[[2, 7]] = prints[5] + 1
    for size in (100, len(prints)):
        assert [list(each) for each in meeting._shared(prints[:size])] == [[2, 5, 7], [6, 6, 6]]


def test_the_sieve_passes_a_batchs_fingerprints_and_few_others():
    draw = random.Random(0)
    ours, others = ([draw.getrandbits(42) for _ in range(1000)] for _ in range(2))
    (sieve,) = sieve_of([batch_of([ours], [QUERY])])
    bits = np.frombuffer(sieve["bits"][0].as_py(), np.uint8)
    passed = unpacked(scatter(batch_of([others + ours, others], [SOURCE] * 2), 4, bits)["prints"], PRINT)[0]
    assert sorted(passed >> PLACE_BITS) == sorted(ours)
