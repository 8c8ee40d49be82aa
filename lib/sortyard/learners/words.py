"""Count the words of texts by their hashes, with the splitting and folding of the linear learner."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from sortyard.learners.linear.corpus import split_all
from sortyard.text.folding import folding_table, text_buffers


def common_words(texts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The hashes, in order, of the words that most texts have, and how many texts have each."""
    hashes, ends = _hashes(texts)
    known, places = np.unique(hashes, return_inverse=True)
    texts_with = np.bincount(_counts(places, ends, len(known)).indices, minlength=len(known))
    kept = np.sort(np.argsort(-texts_with, kind="stable")[:most])
    return known[kept], texts_with[kept]


def count_words(texts: np.ndarray, known: np.ndarray) -> sparse.csr_matrix:
    hashes, ends = _hashes(texts)
    places = np.minimum(np.searchsorted(known, hashes), len(known) - 1)
    found = known[places] == hashes
    return _counts(places[found], np.r_[0, np.cumsum(found)][ends], len(known))


def _hashes(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, _, hashes, ends = split_all(*text_buffers(pa.array(texts, pa.large_string())), folding_table())
    return hashes, ends


def _counts(places: np.ndarray, ends: np.ndarray, width: int) -> sparse.csr_matrix:
    counts = sparse.csr_matrix((np.ones(len(places), np.float32), places, ends), (len(ends) - 1, width))
    counts.sum_duplicates()
    return counts
