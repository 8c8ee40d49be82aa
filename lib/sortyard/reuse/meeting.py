"""The join: documents meet at each fingerprint that they share.

A fingerprint that more than `common` documents have is widespread, and only its first two holders are
sources. It is boilerplate, and pairs none, if its holders have it near their start or end, or are more than
`most`; where just one of them is a source, it takes both signs. Copies of one document do not count towards
these numbers, and of them too only the first two are sources. So a fingerprint yields at most `common + 2`
hits for each holder.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from sortyard.reuse.buckets import BUCKET, blocks, blocks_by_bucket, unpacked
from sortyard.reuse.prints import PLACE, PLACE_BITS, PRINT

QUERY, SOURCE, COPY, STORED = 1, 2, 4, 8
SCATTERED = f"{BUCKET} int, key long, rank long, roles int, length int, count int, prints binary"
MET = f"{BUCKET} int, hits binary, marks binary"
HIT = np.dtype([("key", "<i8"), ("source", "<i8"), ("place", "<i4"), ("source_place", "<i4")])
MARK = np.dtype(
    [("key", "<i8"), *((name, "<i4") for name in ("place", "length", "count", "level", "holders"))]
)
CROWDED, OVER, WIDESPREAD, BOILERPLATE = range(4)
"""A mark's level. Copies are recognised at half of `common`, since an index never revises that judgement."""
SIEVE_BITS = 27
_HITS_AT_ONCE = 4_000_000
_MARGIN, _MARGIN_SHARE = 200, 0.1  # characters from a text's start or end, or of a long one
_IN_MARGIN = 0.75  # of the holders


def sieve_of(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """One bit for each fingerprint's first bits."""
    seen = np.zeros(1 << SIEVE_BITS, bool)
    for batch in batches:
        seen[unpacked(batch["prints"], PRINT)[0] >> 64 - SIEVE_BITS] = True
    yield pa.record_batch({"bits": [np.packbits(seen, bitorder="little").tobytes()]})


def scatter(batch: pa.RecordBatch, buckets: int, sieve: np.ndarray | None) -> pa.RecordBatch:
    """Cut each document's fingerprints by bucket, leaving out those that the sieve lacks."""
    prints, counts = unpacked(batch["prints"], PRINT)
    rows = np.repeat(np.arange(len(batch)), counts)
    if sieve is not None:
        bits = (prints >> 64 - SIEVE_BITS).astype(np.int64)
        kept = np.flatnonzero(sieve[bits >> 3] >> (bits & 7) & 1)
        prints, rows = prints[kept], rows[kept]
    cells = rows * buckets + ((prints >> 32) * np.uint64(buckets) >> 32).view(np.int64)
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    rows, homes = np.divmod(cells[starts], buckets)
    carried = {name: batch[name].take(rows) for name in ("key", "rank", "roles", "length")}
    pieces = {"count": counts[rows].astype(np.int32), "prints": blocks(prints, np.append(starts, len(cells)))}
    return pa.record_batch({BUCKET: homes.astype(np.int32), **carried, **pieces})


def meet(table: pa.Table, common: int, most: int, buckets: int) -> Iterator[pa.RecordBatch]:
    """Give one bucket's hits and marks, in blocks by the bucket of the document that they concern."""
    table = table.sort_by([("rank", "ascending"), ("key", "ascending")])
    keys, roles, lengths, totals = (table[name].to_numpy() for name in ("key", "roles", "length", "count"))
    prints, counts = unpacked(table["prints"], PRINT)
    order, hashes = _shared(prints)
    rows, places = np.repeat(np.arange(len(table)), counts)[order], (prints[order] & PLACE).astype(np.int32)
    cuts = np.unique(np.searchsorted(hashes, hashes[:: _HITS_AT_ONCE // (common + 2)]))
    for part in (slice(*bounds) for bounds in pairwise([*cuts, len(hashes)])):
        held = rows[part]
        pairs, levels, holders = _pair(
            hashes[part], places[part], keys[held], roles[held], lengths[held], common, most
        )
        (own, other), marked = pairs.T + part.start, np.flatnonzero(levels >= 0) + part.start
        hits = np.rec.fromarrays([keys[rows[own]], keys[rows[other]], places[own], places[other]], HIT)
        facts = [lengths[rows[marked]], totals[rows[marked]], levels[levels >= 0], holders[levels >= 0]]
        marks = np.rec.fromarrays([keys[rows[marked]], places[marked], *facts], MARK)
        found = [blocks_by_bucket(np.asarray(each), each["key"], buckets) for each in (hits, marks)]
        batch = pa.record_batch([np.arange(buckets, dtype=np.int32), *found], [BUCKET, "hits", "marks"])
        yield batch.filter(pc.greater(pc.add(*map(pc.binary_length, found)), 0))


def _shared(prints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and hashes of the fingerprints whose hash is not alone, by hash and then by number."""
    if len(prints) <= PLACE:  # the number fits where the place was, and a plain sort is much faster
        packed = np.sort(prints & ~np.uint64(PLACE) | np.arange(len(prints), dtype=np.uint64))
        order, hashes = (packed & PLACE).view(np.int64), packed >> PLACE_BITS
    else:
        order = np.argsort(prints >> PLACE_BITS, kind="stable")
        hashes = prints[order] >> PLACE_BITS
    again = hashes[1:] == hashes[:-1]
    shared = np.flatnonzero(np.append(again, False) | np.append(False, again))
    return order[shared], hashes[shared]


@njit(cache=True, nogil=True)
def _level(holders: int, originals: int, sources: int, in_margin: int, common: int, most: int) -> int:
    if originals <= common:
        return OVER if holders > common else CROWDED
    signs = int(in_margin > _IN_MARGIN * originals) + int(originals > most)
    return BOILERPLATE if signs > (sources == 1) else WIDESPREAD


@njit(cache=True, nogil=True)
def _pair(
    hashes: np.ndarray,
    places: np.ndarray,
    keys: np.ndarray,
    roles: np.ndarray,
    lengths: np.ndarray,
    common: int,
    most: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of a query's and a source's first use of a fingerprint; each use's level or -1, and holders."""
    pairs, levels = np.empty((len(hashes) * (common + 2), 2), np.int32), np.full(len(hashes), -1, np.int32)
    sources, crowds, start, count = np.empty(common + 2, np.int32), np.empty(len(hashes), np.int32), 0, 0
    while start < len(hashes):
        end, holders, originals, offered, in_margin = start, 0, 0, 0, 0
        while end < len(hashes) and hashes[end] == hashes[start]:
            if end == start or keys[end] != keys[end - 1]:
                holders += 1
                offered += (roles[end] & SOURCE) > 0
                if not roles[end] & COPY:
                    originals += 1
                    margin = max(_MARGIN, _MARGIN_SHARE * lengths[end])
                    in_margin += min(places[end], lengths[end] - places[end]) < margin
            end += 1
        level, chosen = _level(holders, originals, offered, in_margin, common, most), 0
        for at in range(start, end):
            if 2 * holders > common and not roles[at] & STORED:
                levels[at], crowds[at] = level, holders
            new = roles[at] & SOURCE and (chosen == 0 or keys[sources[chosen - 1]] != keys[at])
            any_number = level == CROWDED or (level == OVER and not roles[at] & COPY)
            if new and level != BOILERPLATE and (chosen < 2 or any_number):
                sources[min(chosen, common + 1)] = at
                chosen = min(chosen + 1, common + 2)
        asked = -1
        for at in range(start, end):
            if roles[at] & QUERY and (asked < 0 or keys[asked] != keys[at]):
                asked = at
                for source in sources[:chosen]:
                    if keys[source] != keys[at]:
                        pairs[count, 0], pairs[count, 1] = at, source
                        count += 1
        start = end
    return pairs[:count], levels, crowds
