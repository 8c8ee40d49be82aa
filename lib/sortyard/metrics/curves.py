"""How well a classifier's probabilities put rows in order: ROC and precision-recall curves."""

from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.metrics import confusion_matrix_at_thresholds

GRID = np.linspace(0, 1, 101)


class Curves(NamedTuple):
    """`roc` is the recall at each false positive rate of `GRID`, and `pr` the precision at each recall."""

    roc_auc: float
    pr_auc: float
    roc: np.ndarray
    pr: np.ndarray


def curves(
    truth: np.ndarray, chances: np.ndarray, weights: np.ndarray, positive: int | None
) -> Curves | None:
    """Those of the positive class, or the mean over the classes, each against the rest.

    `pr_auc` is the average precision. A class with no row, or with all, has no curve.
    """
    present = np.unique(truth).tolist()
    judged = [each for each in present if positive in (None, each)] if len(present) > 1 else []
    found = [_one_class(truth == each, chances[:, each], weights) for each in judged]
    return mean_curves(found)


def mean_curves(found: list[Curves]) -> Curves | None:
    return Curves(*(np.mean(parts, axis=0) for parts in zip(*found, strict=True))) if found else None


def _one_class(members: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> Curves:
    with config_context(assume_finite=True, skip_parameter_validation=True):
        _, false, _, true, _ = confusion_matrix_at_thresholds(members, chances, sample_weight=weights)
    rate, recall, precision = np.r_[0, false / false[-1]], np.r_[0, true / true[-1]], true / (true + false)
    at_recall = precision[np.searchsorted(recall[1:], GRID)]
    return Curves(
        float(np.trapezoid(recall, rate)),
        np.diff(recall) @ precision,
        np.interp(GRID, rate, recall),
        at_recall,
    )
