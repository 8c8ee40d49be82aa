"""What the join found for each document: where to look in which sources, and what many others have too."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sortyard.reuse.buckets import unpacked
from sortyard.reuse.meeting import BOILERPLATE, HIT, MARK, OVER
from sortyard.reuse.prints import OF_THE_WHOLE

GATHERED = "key long, source long, start int, end int, common array<int>, copy boolean, over boolean"
"""A row is either a part of a source to align with, or a document's marks."""
_SCHEMA = pa.schema(
    dict.fromkeys(("key", "source"), pa.int64())
    | dict.fromkeys(("start", "end"), pa.int32())
    | {"common": pa.list_(pa.int32()), "copy": pa.bool_(), "over": pa.bool_()}
)
_APART, _NEAR, _MARGIN = 16, 400, 2000  # in characters
_OWN_STRETCH = 16  # in fingerprints
_MOST_OWN, _LEAST_SHARED = 0.1, 2 / 3


def gather(table: pa.Table) -> Iterator[pa.RecordBatch]:
    for columns in (_parts(unpacked(table["hits"], HIT)[0]), _marks(unpacked(table["marks"], MARK)[0])):
        blank = dict.fromkeys(_SCHEMA.names, pa.nulls(len(columns["key"])))
        yield pa.record_batch(blank | columns).cast(_SCHEMA)


def _numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    coded = pa.array(keys).dictionary_encode()
    return coded.dictionary.to_numpy(), coded.indices.to_numpy().astype(np.int64)


def _sorted_by(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """What `lexsort` gives, but quickly where few of `first` are equal."""
    order = np.argsort(first)
    same = np.diff(first[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.append(False, same)) if len(order) else order
    order[tied] = order[tied][np.lexsort((second[order[tied]], first[order[tied]]))]
    return order


def _parts(hits: np.ndarray) -> dict[str, np.ndarray]:
    """The parts of sources around hits that are near each other in both texts: three, or two phrases."""
    (keys, own), (sources, other) = _numbered(hits["key"]), _numbered(hits["source"])
    pairs = own * len(sources) + other
    order = _sorted_by(pairs << 24 | hits["place"], hits["source_place"])
    pairs, places, theirs = pairs[order], hits["place"][order], hits["source_place"][order]
    steps, their_steps = np.diff(places), np.abs(np.diff(theirs))
    near = (np.diff(pairs) == 0) & (steps < _NEAR) & (their_steps < _NEAR)
    enough = near & (np.append(near[1:], False) | (np.minimum(steps, their_steps) >= _APART))
    spots = np.sort(pairs[:-1][enough] << 24 | theirs[:-1][enough])
    first = np.diff(spots, prepend=-(1 << 24)) > 2 * _MARGIN
    own, other = np.divmod(spots[first] >> 24, max(len(sources), 1))
    starts, ends = (spots[edge] & 0xFFFFFF for edge in (first, np.roll(first, -1)))
    part = {"start": np.maximum(starts - _MARGIN, 0), "end": ends + _MARGIN}
    return {"key": keys[own], "source": sources[other], **part}


def _marks(marks: np.ndarray) -> dict[str, np.ndarray | pa.Array]:
    """A copy is a document that is mostly what many others are, with hardly a stretch of its own."""
    marks = marks[np.lexsort((-marks["level"], marks["place"], marks["key"]))]
    marks = marks[(np.diff(marks["place"], prepend=-1) != 0) | (np.diff(marks["key"], prepend=0) != 0)]
    keys, starts, owners, counts = np.unique(marks["key"], True, True, True)
    lengths, prints = marks["length"][starts], marks["count"][starts]
    gaps = np.diff(marks["place"], append=0)
    gaps[starts + counts - 1] = lengths - marks["place"][starts + counts - 1]
    stretch, opening = _OWN_STRETCH * lengths / prints, marks["place"][starts]
    own = np.bincount(owners, gaps * (gaps > stretch[owners])) + opening * (opening > stretch)
    common = marks["level"] == BOILERPLATE
    bounds = np.append(0, np.bincount(owners[common], minlength=len(keys)).cumsum())
    return {
        "key": keys,
        "common": pa.ListArray.from_arrays(bounds, marks["place"][common]),
        "copy": (own < _MOST_OWN * lengths) & (counts >= _LEAST_SHARED * (prints - OF_THE_WHOLE)),
        "over": np.bincount(owners, marks["level"] >= OVER) > 0,
    }
