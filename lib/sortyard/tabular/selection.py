"""Choose features: by their chi-squared statistic, or by correlation (Hall, 2000)."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_selection import chi2

_CANDIDATES = 3_000


def by_chi2(matrix: Any, labels: np.ndarray, most: int) -> np.ndarray:
    """The statistic is that of a feature's being above zero: present, or above its mean if standardised."""
    statistic = np.nan_to_num(chi2((matrix > 0).astype(np.float32), labels)[0])
    return np.sort(np.argsort(-statistic, kind="stable")[:most])


def by_correlation(matrix: Any, labels: np.ndarray, classes: int, most: int) -> np.ndarray:
    """Add features while the merit of the set rises: close to the label, and far from one another."""
    columns, rows = sparse.csc_array(matrix, dtype=float), len(labels)
    means = columns.mean(axis=0)
    deviations = np.sqrt(np.maximum((columns**2).mean(axis=0) - means**2, 0))
    deviations[deviations < 1e-9] = np.inf
    relevance = _explained(columns, means, labels, classes) / deviations
    candidates = np.argsort(-relevance, kind="stable")[:_CANDIDATES]
    columns = columns[:, candidates]
    means, deviations, relevance = means[candidates], deviations[candidates], relevance[candidates]
    chosen: list[int] = []
    shared, total, overlap, best = np.zeros(len(candidates)), 0.0, 0.0, -1.0
    while len(chosen) < min(most, len(candidates)):
        merits = (total + relevance) / np.sqrt(len(chosen) + 1 + 2 * (overlap + shared))
        merits[chosen] = -1
        if merits[pick := int(merits.argmax())] <= best:
            break
        chosen.append(pick)
        total, overlap, best = total + relevance[pick], overlap + shared[pick], merits[pick]
        covariances = columns.T @ columns[:, [pick]].toarray()[:, 0] / rows - means * means[pick]
        shared += np.abs(covariances) / (deviations * deviations[pick])
    return np.sort(candidates[chosen])


def _explained(columns: sparse.csc_array, means: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """The part of each column's deviation that the label accounts for."""
    rows = len(labels)
    if not classes:
        return np.abs(columns.T @ (labels - labels.mean())) / (rows * (labels.std() or 1))
    scales = 1 / np.sqrt(np.bincount(labels)[labels] * rows)
    by_class = sparse.csr_array((scales, (labels, np.arange(rows)))) @ columns
    return np.sqrt(np.maximum((by_class**2).sum(axis=0) - means**2, 0))
