"""A text's fingerprints: one for each three words in a row, in any order, passing over the shortest words.

A fingerprint is 64 bits: 42 of hash, then 22 for the code point at which its first word starts. Indexes
keep them, so any change here, in `words` or in the folding table needs a new `VERSION`.
"""

import numpy as np
from numba import njit

from sortyard.reuse.words import Words
from sortyard.text.folding import mix

VERSION = 1
PLACE_BITS = 22
PLACE = (1 << PLACE_BITS) - 1
PRINT = np.dtype("<u8")
WIDTH = 3
SHORTEST_WORD = 3
OF_THE_WHOLE = 3
"""So many more stand for the whole text: enough to bring together copies that are all boilerplate."""


def prints_of(words: Words) -> tuple[np.ndarray, int]:
    """The fingerprints in rising order, and a digest that texts with the same words share."""
    prints, digest = _prints(words.hashes, words.sizes, words.starts)
    prints.sort()
    return prints.astype(PRINT, copy=False), int(digest)


@njit(cache=True, nogil=True)
def _prints(hashes: np.ndarray, sizes: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.int64]:
    digest, zero, hash_bits = np.uint64(0), np.uint64(0), ~np.uint64(PLACE)
    for word in hashes:
        digest = mix(digest, word)
    kept = np.flatnonzero(sizes >= SHORTEST_WORD)
    prints = np.empty(OF_THE_WHOLE + max(0, len(kept) - WIDTH + 1), np.uint64)
    for at in range(OF_THE_WHOLE):
        prints[at] = mix(digest, np.uint64(at)) & hash_bits
    for at in range(len(prints) - OF_THE_WHOLE):
        total = zero
        for word in kept[at : at + WIDTH]:
            total += mix(hashes[word], zero)
        prints[OF_THE_WHOLE + at] = total & hash_bits | np.uint64(starts[kept[at]])
    return prints, np.int64(digest)
