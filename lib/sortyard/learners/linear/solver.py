"""Dual coordinate descent for squared-hinge SVMs (Hsieh et al., 2008), a block of classes at a time.

Classes are independent, so a block's weights are the same whoever solves it, and the classes of a block
share each walk over a text's features. Past `WORST_MISS` the loss grows in a straight line, as Huber's does,
so a wrong label has a bounded pull.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from sortyard.learners.linear.corpus import Corpus
from sortyard.learners.linear.processor import BLOCK, HOT, add_block, add_row, aligned, padded, prefetch

WIDEST_BLOCK = 5 * BLOCK
MOST_WEIGHTS = 20_000_000
OWN_COST = 2.0  # of a class's own examples, against the others
WORST_MISS, LEAST_WEIGHT = 0.85, 0.02
VISITS, EPOCHS = 160_000, (4, 8)  # the more examples, the fewer epochs they need


class Penalty(NamedTuple):
    """`cost` is the SVM's C. A class's own examples weigh `(mean class size / its size) ** balance`."""

    cost: float
    balance: float = 0.0


class _Examples(NamedTuple):
    """A ridge is one over twice an example's cost: to its own class, and to the others."""

    labels: np.ndarray
    norms: np.ndarray
    own_ridges: np.ndarray
    other_ridges: np.ndarray


def class_blocks(classes: int, workers: int = 1) -> list[range]:
    """Share the classes out evenly, in blocks that are worth a walk and small enough to hold."""
    count = -(-classes // WIDEST_BLOCK)
    count = max(count, min(-(-count // workers) * workers, classes // 24))
    return [range(classes * at // count, classes * (at + 1) // count) for at in range(count)]


def solve(
    corpus: Corpus, labels: np.ndarray, shares: np.ndarray, classes: int, block: range, penalty: Penalty
) -> sparse.csr_array:
    """Give a block's weights, features by classes, without those too small to matter."""
    weights = aligned(corpus.size, padded(len(block)))
    duals, room = np.zeros((len(labels), len(block)), np.float32), _room(corpus)
    examples = _Examples(
        labels - block.start, _squared_norms(corpus, *room), *_ridges(labels, shares, classes, penalty)
    )
    random = np.random.default_rng(0)  # the rows come in an order that depends on the user's seed
    for _ in range(np.clip(VISITS // len(labels), *EPOCHS)):
        order = random.permutation(len(labels))
        _descend(corpus, examples, order, weights, duals, *room, aligned(2, weights.shape[1]))
    least = LEAST_WEIGHT * min(1, penalty.cost) ** 0.5
    kept = sparse.csr_array(_prune(weights, least), (corpus.size, len(block)))
    if (excess := kept.nnz - MOST_WEIGHTS * len(block) // classes) > 0:
        kept.data[np.argpartition(np.abs(kept.data), excess)[:excess]] = 0
        kept.eliminate_zeros()
    return kept


def _ridges(labels: np.ndarray, shares: np.ndarray, classes: int, penalty: Penalty) -> np.ndarray:
    sizes = np.maximum(np.bincount(labels, shares, classes), 1)
    boosts = OWN_COST * (sizes.mean() / sizes[labels]) ** penalty.balance
    return 0.5 / (penalty.cost * np.array([shares * boosts, shares])).astype(np.float32)


def _room(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Space for the features and values of the text that has most."""
    words, grams, own, _ = corpus
    most = np.max(np.add.reduceat(np.diff(grams.ends)[words.items], words.ends[:-1]) + np.diff(own.ends))
    return np.empty(most, np.uint32), np.empty(most, np.float32)


@njit(cache=True, nogil=True, forceinline=True)
def _gather(corpus: Corpus, row: int, features: np.ndarray, values: np.ndarray) -> int:
    """List a text's features; one may come more than once."""
    words, grams, own, _ = corpus
    count = 0
    for place in range(words.ends[row], words.ends[row + 1]):
        word = words.items[place]
        for at in range(grams.ends[word], grams.ends[word + 1]):
            features[count], values[count] = grams.items[at], grams.values[at] * words.values[place]
            count += 1
    for at in range(own.ends[row], own.ends[row + 1]):
        features[count], values[count] = own.items[at], own.values[at]
        count += 1
    return count


@njit(cache=True, nogil=True)
def _squared_norms(corpus: Corpus, features: np.ndarray, values: np.ndarray) -> np.ndarray:
    norms, dense = np.zeros(len(corpus.own.ends) - 1, np.float32), np.zeros(corpus.size, np.float32)
    for row in range(len(norms)):
        count = _gather(corpus, row, features, values)
        for at in range(count):
            dense[features[at]] += values[at]
        for at in range(count):
            norms[row] += dense[features[at]] ** 2
            dense[features[at]] = 0
    return norms


@njit(**HOT)
def _descend(
    corpus: Corpus,
    examples: _Examples,
    order: np.ndarray,
    weights: np.ndarray,
    duals: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    work: np.ndarray,
) -> None:
    """One epoch."""
    scores, steps, lanes = 0, 1, weights.shape[1]  # the rows of `work`
    for row in order:
        count = _gather(corpus, row, features, values)
        for at in range(count):
            for lane in range(0, lanes, BLOCK):
                prefetch(weights, features[at] * lanes + lane)
        work[scores] = 0
        for at in range(count):
            add_row(work, scores, weights, features[at], values[at])
        label, norm = examples.labels[row], examples.norms[row]
        own_ridge, other_ridge = examples.own_ridges[row], examples.other_ridges[row]
        for lane in range(duals.shape[1]):
            sign, ridge = (np.float32(1), own_ridge) if lane == label else (np.float32(-1), other_ridge)
            dual = duals[row, lane]
            best = dual + (np.float32(1) - sign * work[scores, lane] - ridge * dual) / (norm + ridge)
            best = min(max(best, np.float32(0)), np.float32(WORST_MISS) / ridge)
            duals[row, lane], work[steps, lane] = best, sign * (best - dual)
        for lane in range(0, lanes, BLOCK):
            moved = False
            for step in work[steps, lane : lane + BLOCK]:
                moved |= step != 0
            for at in range(count if moved else 0):
                add_block(weights, features[at] * lanes + lane, work, lanes + lane, values[at])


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
