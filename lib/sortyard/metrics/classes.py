"""Measures of a classifier, all from the weighted counts of (true, predicted) pairs."""

from typing import Any, NamedTuple

import numpy as np


class Confusion(NamedTuple):
    """For each class: the rows that have it, those predicted as it, and those that are both."""

    actual: np.ndarray
    predicted: np.ndarray
    right: np.ndarray


def confusion(truth: Any, prediction: Any, weights: Any, classes: int) -> Confusion:
    """Count class numbers; a negative prediction is a row that could not be scored."""
    truth, prediction, weights = np.asarray(truth), np.asarray(prediction), np.asarray(weights, float)
    scored, right = prediction >= 0, truth == prediction
    return Confusion(
        np.bincount(truth, weights, classes),
        np.bincount(prediction[scored], weights[scored], classes),
        np.bincount(truth[right], weights[right], classes),
    )


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with 0 where there is nothing to divide by."""
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)


def accuracy(counts: Confusion) -> float:
    return float(counts.right.sum() / counts.actual.sum())


def f1_scores(counts: Confusion) -> np.ndarray:
    return ratio(2 * counts.right, counts.actual + counts.predicted)


def macro_f1(counts: Confusion) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    return float(f1_scores(counts)[counts.actual + counts.predicted > 0].mean())
