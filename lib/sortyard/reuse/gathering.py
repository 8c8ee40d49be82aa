"""What the join found for each document: where to look in which sources, and what many others have too."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sortyard.reuse.buckets import unpacked
from sortyard.reuse.meeting import BOILERPLATE, HIT, MARK, OVER, WIDESPREAD
from sortyard.reuse.prints import OF_THE_WHOLE

GATHERED = (
    "key long, source long, start int, end int, "
    "places array<int>, holders array<int>, fixed array<boolean>, copy boolean, over boolean"
)
"""A row is either a part of a source to align with, or a document's marks."""
_SCHEMA = pa.schema(
    dict.fromkeys(("key", "source"), pa.int64())
    | dict.fromkeys(("start", "end"), pa.int32())
    | dict.fromkeys(("places", "holders"), pa.list_(pa.int32()))
    | {"fixed": pa.list_(pa.bool_()), "copy": pa.bool_(), "over": pa.bool_()}
)
_APART, _NEAR, _MARGIN = 16, 400, 2000  # in characters
_OWN_STRETCH = 16  # in fingerprints
_MOST_OWN, _MOST_OWN_IF_LONG = 1 / 4, 1 / 2
_LONG = 2000  # characters that are not its own; a licence as long is known by having more than `most` holders
_LEAST_SHARED = 2 / 3  # of the fingerprints outside its own stretches


def gather(table: pa.Table, most: int) -> Iterator[pa.RecordBatch]:
    hits, marks = unpacked(table["hits"], HIT)[0], unpacked(table["marks"], MARK)[0]
    for columns in (_parts(hits), _marks(marks, most)):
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


def _marks(marks: np.ndarray, most: int) -> dict[str, np.ndarray | pa.Array]:
    """A copy is a document that is mostly what many others are, whatever stretches of its own it adds."""
    spots = _numbered(marks["key"])[1] << 24 | marks["place"]
    marks = marks[_sorted_by(spots, -(marks["level"].astype(np.int64) << 32 | marks["holders"]))]
    marks = marks[(np.diff(marks["place"], prepend=-1) != 0) | (np.diff(marks["key"], prepend=0) != 0)]
    keys, owners = _numbered(marks["key"])
    counts = np.bincount(owners)
    starts = counts.cumsum() - counts
    lengths, prints = marks["length"][starts], marks["count"][starts]
    gaps = np.diff(marks["place"], append=0)
    gaps[starts + counts - 1] = lengths - marks["place"][starts + counts - 1]
    stretch, opening = _OWN_STRETCH * lengths / prints, marks["place"][starts]
    own = np.bincount(owners, gaps * (gaps > stretch[owners])) + opening * (opening > stretch)
    everywhere = 2 * np.bincount(owners, marks["holders"] > most) > counts
    most_own = np.where(everywhere | (lengths - own < _LONG), _MOST_OWN, _MOST_OWN_IF_LONG) * lengths
    least_shared = _LEAST_SHARED * (prints - OF_THE_WHOLE) * (1 - own / lengths)
    common = marks["level"] >= WIDESPREAD
    lists = {"places": marks["place"], "holders": marks["holders"], "fixed": marks["level"] == BOILERPLATE}
    bounds = np.append(0, np.bincount(owners[common], minlength=len(keys)).cumsum())
    return {
        "key": keys,
        **{name: pa.ListArray.from_arrays(bounds, values[common]) for name, values in lists.items()},
        "copy": (own < most_own) & (counts >= least_shared),
        "over": np.bincount(owners, marks["level"] >= OVER) > 0,
    }
