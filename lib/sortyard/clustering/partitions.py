"""k-means and bisection of points that fit in memory."""

import warnings
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd

from sortyard.clustering.geometry import centres_of, compact

_OUTLINE_AXES = 64
_POINTS_FOR_AXES = 4000


def kmeans(points: np.ndarray, k: int, seed: int, starts: int = 1) -> np.ndarray:
    """Labels from the best of several k-means++ starts: fewer than k if too many points coincide."""
    return _labels(points, n_clusters=k, n_init=starts, random_state=seed)


def settle(points: np.ndarray, labels: np.ndarray, most: int = 300) -> np.ndarray:
    """Run Lloyd's iteration from these clusters until no point moves, or `most` times."""
    centres = centres_of(points, compact(labels))
    return _labels(points, n_clusters=len(centres), init=centres, n_init=1, tol=0, max_iter=most)


def outline(points: np.ndarray) -> np.ndarray:
    """The points on their leading principal axes, where a search is cheaper and meets less noise.

    They lie in random order, so the first few thousand give the axes.
    """
    if min(points.shape) <= _OUTLINE_AXES:
        return points
    some = points[:_POINTS_FOR_AXES]
    return points @ randomized_svd(some - some.mean(axis=0), _OUTLINE_AXES, n_iter=2, random_state=0)[2].T


def bisect(points: np.ndarray, labels: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Halve the cluster with the largest sum of squares until there are k, or none can be split."""
    labels = compact(labels)
    spreads = [_spread(points[labels == label]) for label in range(labels.max() + 1)]
    while len(spreads) < k and max(spreads) > 0:
        widest = int(np.argmax(spreads))
        rows = np.flatnonzero(labels == widest)
        second = kmeans(points[rows], 2, seed, starts=2) == 1
        spreads[widest] = 0.0
        if second.any():
            labels[rows[second]] = len(spreads)
            spreads[widest] = _spread(points[rows[~second]])
            spreads.append(_spread(points[rows[second]]))
    return labels


def _spread(points: np.ndarray) -> float:
    return float(np.square(points - points.mean(axis=0)).sum())


def _labels(points: np.ndarray, **options: Any) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return compact(KMeans(**options).fit_predict(points))
