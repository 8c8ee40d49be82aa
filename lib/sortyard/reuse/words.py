"""Split a text into folded words that remember their place in the original.

Punctuation and symbols are left out. A script written without spaces is cut where two neighbouring letters
hash to a low number, so that the same text gives the same pieces, each about as telling as a word.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from sortyard.text.folding import (
    FNV_PRIME,
    FNV_START,
    IDEOGRAPH,
    SEVERAL,
    SPACE,
    SYMBOL,
    TABLE_SIZE,
    Whole,
    folding_table,
    mix,
)

LONG = 4
"""Letters in a word that says something. Shorter ones are mostly grammar, in any language."""
_PIECE = 6  # mean letters in a piece of a script without spaces


class Words(NamedTuple):
    """A text, and for each word its hash, its size in letters and the code points where it lies."""

    text: str
    hashes: np.ndarray
    sizes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


def words_of(text: str) -> Words:
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    return Words(text, *_split(*_fold(points, folding_table())))


@njit(cache=True, nogil=True, forceinline=True)
def unspaced_size(point: Whole) -> int:
    """How many letters a character is worth in a script without spaces; 0 in any other."""
    if point < 0xE00:
        return 0
    if 0x3400 <= point < 0xA000 or 0x20000 <= point < 0x40000:
        return 3
    if 0x3005 <= point < 0x3100:  # kana
        return 2
    return int(point < 0xF00 or 0x1000 <= point < 0x10A0 or 0x1780 <= point < 0x1800)  # Thai to Khmer


@njit(cache=True, nogil=True)
def _fold(points: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The folding table's entries for a text, and the place that each comes from; then the text's end."""
    room = len(points) + 1
    for point in points:
        if point < TABLE_SIZE and table[point] >= SEVERAL:
            room += table[point] & 0xFF
    entries, places, count = np.zeros(room, np.int32), np.empty(room, np.int32), 0
    for place, point in enumerate(points):
        if point >= TABLE_SIZE:
            entry: Whole = IDEOGRAPH << 24 | point if point < 0x40000 else 0
        else:
            entry = np.int64(table[point])
        if entry < SEVERAL:
            entries[count], places[count] = entry, place
            count += 1
            continue
        for part in range(entry & 0xFF):
            entries[count], places[count] = table[((entry - SEVERAL) >> 8) + part], place
            count += 1
    places[count] = len(points)
    return entries[:count], places


@njit(cache=True, nogil=True)
def _split(entries: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    hashes, sizes = np.empty(len(entries), np.uint64), np.empty(len(entries), np.int32)
    starts, ends = np.empty(len(entries), np.int32), np.empty(len(entries), np.int32)
    word, going, before = -1, SPACE, np.uint64(0)
    for at in range(len(entries)):
        entry, kind = np.uint64(entries[at]), entries[at] >> 24
        if kind == SPACE or kind == SYMBOL:  # noqa: SIM109
            going = going if going == IDEOGRAPH else SPACE  # a line may break inside a piece
            continue
        size = unspaced_size(entries[at] & 0xFFFFFF)
        kind = IDEOGRAPH if size else kind
        if kind != going:
            word, going = word + 1, kind
            hashes[word], sizes[word], starts[word] = FNV_START, 0, places[at]
        hashes[word] = (hashes[word] ^ entry) * FNV_PRIME
        sizes[word] += max(size, 1)
        ends[word] = max(places[at] + 1, places[at + 1])  # with the accents that follow
        if size and mix(before, entry) % np.uint64(_PIECE) < size:
            going = SPACE
        before = entry
    count = word + 1
    return hashes[:count].copy(), sizes[:count].copy(), starts[:count].copy(), ends[:count].copy()
