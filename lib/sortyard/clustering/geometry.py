"""Matrix arithmetic on points, one to a row."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

_BLOCK_CELLS = 2_000_000


def unit(points: np.ndarray) -> np.ndarray:
    """The rows at unit length; a row of zeros stays so."""
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)


def blocks(points: np.ndarray, against: int) -> Iterator[np.ndarray]:
    """Runs of rows short enough that their products with `against` others take little memory."""
    rows = max(64, _BLOCK_CELLS // against)
    return (points[start : start + rows] for start in range(0, max(1, len(points)), rows))


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each point's closest centre, by Euclidean distance."""
    halves = np.square(centres).sum(axis=1) / 2
    return np.concatenate(
        [(block @ centres.T - halves).argmax(axis=1) for block in blocks(points, len(centres))]
    )


def membership(labels: np.ndarray, k: int | None = None) -> sparse.csr_array:
    """A matrix of clusters by points, with a one where a point belongs."""
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_array((ones, (labels, np.arange(len(labels)))), (k or labels.max() + 1, len(labels)))


def centres_of(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean point of each label from 0 to the highest."""
    return (membership(labels) @ points / np.maximum(np.bincount(labels), 1)[:, None]).astype(points.dtype)


def compact(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 without gaps and in the same order."""
    return np.unique(labels, return_inverse=True)[1]
