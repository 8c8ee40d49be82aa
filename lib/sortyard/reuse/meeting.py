"""The join: documents meet at each fingerprint that they share.

A fingerprint that more than `common` documents have is boilerplate, and pairs none of them. Copies of one
document do not count towards that number, and of them only the first two are sources. So a fingerprint
yields at most `common + 2` hits for each holder.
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
MARK = np.dtype([("key", "<i8"), ("place", "<i4"), ("length", "<i4"), ("count", "<i4"), ("level", "<i4")])
CROWDED, OVER, BOILERPLATE = range(3)
"""A mark's level. Copies are recognised at half of `common`, since an index never revises that judgement."""
SIEVE_BITS = 27
_HITS_AT_ONCE = 4_000_000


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


def meet(table: pa.Table, common: int, buckets: int) -> Iterator[pa.RecordBatch]:
    """Give one bucket's hits and marks, in blocks by the bucket of the document that they concern."""
    table = table.sort_by([("rank", "ascending"), ("key", "ascending")])
    keys, roles = table["key"].to_numpy(), table["roles"].to_numpy()
    prints, counts = unpacked(table["prints"], PRINT)
    order, hashes = _shared(prints)
    rows, places = np.repeat(np.arange(len(table)), counts)[order], (prints[order] & PLACE).astype(np.int32)
    cuts = np.unique(np.searchsorted(hashes, hashes[:: _HITS_AT_ONCE // (common + 2)]))
    for part in (slice(*bounds) for bounds in pairwise([*cuts, len(hashes)])):
        pairs, levels = _pair(hashes[part], keys[rows[part]], roles[rows[part]], common)
        (own, other), marked = pairs.T + part.start, np.flatnonzero(levels >= 0) + part.start
        hits = np.rec.fromarrays([keys[rows[own]], keys[rows[other]], places[own], places[other]], HIT)
        sizes = [table[name].to_numpy()[rows[marked]] for name in ("length", "count")]
        marks = np.rec.fromarrays([keys[rows[marked]], places[marked], *sizes, levels[levels >= 0]], MARK)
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
def _pair(
    hashes: np.ndarray, keys: np.ndarray, roles: np.ndarray, common: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a query's and a source's first use of each fingerprint, and each use's level or -1."""
    pairs, levels = np.empty((len(hashes) * (common + 2), 2), np.int32), np.full(len(hashes), -1, np.int32)
    sources, start, count = np.empty(common + 2, np.int32), 0, 0
    while start < len(hashes):
        end, holders, originals = start, 0, 0
        while end < len(hashes) and hashes[end] == hashes[start]:
            if end == start or keys[end] != keys[end - 1]:
                holders += 1
                originals += not roles[end] & COPY
            end += 1
        level = BOILERPLATE if originals > common else OVER if holders > common else CROWDED
        chosen = 0
        for at in range(start, end):
            if 2 * holders > common and not roles[at] & STORED:
                levels[at] = level
            new = roles[at] & SOURCE and (chosen == 0 or keys[sources[chosen - 1]] != keys[at])
            if new and level != BOILERPLATE and (level != OVER or chosen < 2 or not roles[at] & COPY):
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
    return pairs[:count], levels
