"""How alike texts are to one title, by the subword features that they share."""

import numpy as np
import pyarrow as pa
from numba import njit

from sortyard.text.folding import folding_table, split_words, text_buffers, word_space
from sortyard.text.subwords import MOST_WORD_FEATURES, word_features


def likeness(title: str, texts: pa.Array) -> np.ndarray:
    """Dice's coefficient between the title's set of features and each text's: 1 for the same words."""
    return _dice(*text_buffers(pa.concat_arrays([pa.array([title], texts.type), texts])), folding_table())[1:]


@njit(cache=True, nogil=True)
def _dice(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> np.ndarray:
    characters, starts, hashes = word_space(offsets)
    keys, found = np.empty(3 * len(characters) + MOST_WORD_FEATURES, np.uint64), np.zeros(len(offsets) - 1)
    first = set(keys[:0])
    for row in range(len(found)):
        count = 0
        for word in range(
            split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        ):
            count += word_features(characters[starts[word] : starts[word + 1]], hashes[word], keys[count:])
        own = set(keys[:count])
        if row == 0:
            first = own
        found[row] = 2 * len(own & first) / max(1, len(own) + len(first))
    return found
