"""Dual coordinate descent for squared-hinge SVMs (Hsieh et al., 2008), a block of classes at a time.

Classes are independent, so a block's weights are the same whoever solves it, and the classes of a block
share each walk over a text's features.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from sortyard.learners.linear.corpus import Corpus
from sortyard.text.subwords import EXTRA_FEATURES

WIDEST_BLOCK = 72
MOST_WEIGHTS = 20_000_000


class Penalty(NamedTuple):
    """`cost` is the SVM's C. A class's own examples weigh `(mean class size / its size) ** balance`."""

    cost: float
    balance: float = 0.0


def class_blocks(classes: int, workers: int = 1) -> list[range]:
    """Share the classes out evenly, in blocks that are worth a walk and small enough to hold."""
    count = -(-classes // WIDEST_BLOCK)
    count = max(count, min(-(-count // workers) * workers, classes // 24))
    return [range(classes * at // count, classes * (at + 1) // count) for at in range(count)]


def solve(
    corpus: Corpus, labels: np.ndarray, shares: np.ndarray, classes: int, block: range, penalty: Penalty
) -> sparse.csr_array:
    """Give a block's weights, features by classes, without those too small to matter."""
    sizes = np.maximum(np.bincount(labels, shares, classes), 1)
    boosts = (sizes.mean() / sizes[labels]) ** penalty.balance
    epochs = 8 if len(labels) < 200_000 else 4
    costs = penalty.cost * shares
    weights = _descend(corpus, labels - block.start, costs, costs * boosts, len(block), epochs)
    kept = sparse.csr_array(_prune(weights, 0.01 * min(1, penalty.cost) ** 0.5), weights.shape)
    if (excess := kept.nnz - MOST_WEIGHTS * len(block) // classes) > 0:
        kept.data[np.argpartition(np.abs(kept.data), excess)[:excess]] = 0
        kept.eliminate_zeros()
    return kept


@njit(cache=True, nogil=True, forceinline=True)
def _gather(corpus: Corpus, row: int, features: np.ndarray, values: np.ndarray) -> int:
    """List a text's features; one may come more than once."""
    first, last, count = corpus.word_ends[row], corpus.word_ends[row + 1], 0
    for word in corpus.words[first:last]:
        for at in range(corpus.gram_ends[word], corpus.gram_ends[word + 1]):
            features[count] = corpus.gram_features[at]
            values[count] = corpus.gram_values[at] * corpus.scales[row]
            count += 1
    for at in range(first + EXTRA_FEATURES * row, last + EXTRA_FEATURES * (row + 1)):
        features[count], values[count] = corpus.own_features[at], corpus.own_values[at]
        count += 1
    return count


@njit(cache=True, nogil=True)
def _room(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    most, sizes = 0, np.diff(corpus.gram_ends) + 1
    for row in range(len(corpus.scales)):
        most = max(most, sizes[corpus.words[corpus.word_ends[row] : corpus.word_ends[row + 1]]].sum())
    return np.empty(most + EXTRA_FEATURES, np.uint32), np.empty(most + EXTRA_FEATURES, np.float32)


@njit(cache=True, nogil=True)
def _squared_norms(corpus: Corpus, features: np.ndarray, values: np.ndarray) -> np.ndarray:
    norms, dense = np.zeros(len(corpus.scales), np.float32), np.zeros(corpus.size, np.float32)
    for row in range(len(norms)):
        count = _gather(corpus, row, features, values)
        for at in range(count):
            dense[features[at]] += values[at]
        for at in range(count):
            norms[row] += dense[features[at]] ** 2
            dense[features[at]] = 0
    return norms


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    corpus: Corpus, labels: np.ndarray, costs: np.ndarray, own_costs: np.ndarray, width: int, epochs: int
) -> np.ndarray:
    lanes = -(-width // 8) * 8  # whole SIMD registers
    features, values = _room(corpus)
    norms = _squared_norms(corpus, features, values)
    weights, duals = np.zeros((corpus.size, lanes), np.float32), np.zeros((len(labels), width), np.float32)
    scores, steps = np.zeros(lanes, np.float32), np.zeros(lanes, np.float32)
    np.random.seed(0)  # the rows come in an order that depends on the user's seed
    for _ in range(epochs):
        for row in np.random.permutation(len(labels)):
            count = _gather(corpus, row, features, values)
            scores[:] = 0
            for at in range(count):
                feature, value = features[at], values[at]
                for lane in range(lanes):
                    scores[lane] += value * weights[feature, lane]
            moved = False
            for lane in range(width):
                own = lane == labels[row]
                sign, ridge = (1, 0.5 / own_costs[row]) if own else (-1, 0.5 / costs[row])
                dual = duals[row, lane]
                step = max((1 - sign * scores[lane] - ridge * dual) / (norms[row] + ridge), -dual)
                duals[row, lane], steps[lane] = dual + step, sign * step
                moved |= step != 0
            for at in range(count if moved else 0):
                feature, value = features[at], values[at]
                for lane in range(lanes):
                    weights[feature, lane] += value * steps[lane]
    return weights[:, :width]


@njit(cache=True, nogil=True)
def _prune(weights: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The CSR parts of the weights that reach `least`."""
    ends = np.zeros(len(weights) + 1, np.int32)
    for row in range(len(weights)):
        ends[row + 1] = ends[row]
        for weight in weights[row]:
            ends[row + 1] += abs(weight) >= least
    values, columns, at = np.empty(ends[-1], np.float32), np.empty(ends[-1], np.int32), 0
    for row in range(len(weights)):
        for column in range(weights.shape[1] if ends[row + 1] > ends[row] else 0):
            if abs(weights[row, column]) >= least:
                values[at], columns[at] = weights[row, column], column
                at += 1
    return values, columns, ends
