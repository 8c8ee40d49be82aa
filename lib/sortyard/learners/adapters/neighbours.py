"""k-nearest neighbours, with k chosen by leaving one out."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from sparse_dot_topn import sp_matmul_topn

CHOICES = (1, 3, 5, 9, 15, 25, 41)
ROWS_TRIED = 2_000
_PRIOR = 0.02  # of a vote, shared as the classes are: it decides where there is no neighbour


class Neighbours:
    """Dense rows vote alike, by Euclidean distance. Sparse rows vote by their cosine squared.

    Those are found through the words that they share, so a text never meets the texts unlike it.
    """

    k = 5

    def tune(self, matrix: Any, labels: np.ndarray, weights: np.ndarray, units: np.ndarray) -> None:
        """A row is left out with all of its unit. The rows are in random order, so the first are a sample."""
        self.fit(matrix, labels, weights)
        tried = min(ROWS_TRIED, len(labels))
        rows, places, votes = self._nearest(matrix[:tried], max(CHOICES) + 4)
        rows, places, votes = (each[units[rows] != units[places]] for each in (rows, places, votes))
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)

        def right(k: int) -> float:
            chances = self._count(tried, *(each[ranks < k] for each in (rows, places, votes)))
            return weights[:tried] @ (chances.argmax(axis=1) == labels[:tried])

        self.k = max((k for k in reversed(CHOICES) if k == 1 or k < len(labels) / 2), key=right)

    def fit(self, matrix: Any, labels: np.ndarray, sample_weight: np.ndarray | None) -> Self:
        self.n_features_in_ = matrix.shape[1]
        self.points = _unit(matrix).T.tocsr() if sparse.issparse(matrix) else matrix
        self.labels, self.weights = labels, np.ones(len(labels)) if sample_weight is None else sample_weight
        self.shares = np.bincount(labels, self.weights) / self.weights.sum()
        return self

    def predict_proba(self, matrix: Any) -> np.ndarray:
        return self._count(matrix.shape[0], *self._nearest(matrix, self.k))

    def _nearest(self, matrix: Any, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each neighbour, nearest first: the row that it is near to, its own place, and its vote."""
        k, rows = min(k, len(self.labels)), np.arange(matrix.shape[0])
        if sparse.issparse(matrix):
            best = sp_matmul_topn(_unit(matrix), self.points, k, threshold=0.0, sort=True)
            return np.repeat(rows, np.diff(best.indptr)), best.indices, best.data**2
        search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(self.points)
        places = search.kneighbors(matrix, return_distance=False).ravel()
        return np.repeat(rows, k), places, np.ones(len(places))

    def _count(self, count: int, rows: np.ndarray, places: np.ndarray, votes: np.ndarray) -> np.ndarray:
        classes = len(self.shares)
        sums = np.bincount(
            rows * classes + self.labels[places], votes * self.weights[places], count * classes
        )
        chances = sums.reshape(count, classes) + _PRIOR * self.shares
        return chances / chances.sum(axis=1, keepdims=True)


def _unit(matrix: Any) -> sparse.csr_matrix:
    return normalize(sparse.csr_matrix(matrix, dtype=np.float32))
