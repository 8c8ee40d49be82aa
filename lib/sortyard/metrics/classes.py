"""Measures of a classifier, all from the weighted counts of (true, predicted) pairs."""

from typing import Any, NamedTuple

import numpy as np


class Confusion(NamedTuple):
    """For each class: the rows that have it, those predicted as it, and those that are both.

    The classes are the last axis, so many resamples can be measured at once.
    """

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
    return np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)


def f1_scores(counts: Confusion) -> np.ndarray:
    return ratio(2 * counts.right, counts.actual + counts.predicted)


def class_measures(counts: Confusion, positive: int | None = None) -> dict[str, np.ndarray]:
    """Precision, recall, specificity and `f1` are the positive class's.

    With none they are, like `macro_f1`, the mean over the classes that occur or are predicted.
    """
    total, occurs = counts.actual.sum(axis=-1), counts.actual + counts.predicted > 0
    others = total[..., None] - counts.actual
    by_class = {
        "precision": ratio(counts.right, counts.predicted),
        "recall": ratio(counts.right, counts.actual),
        "specificity": ratio(others - counts.predicted + counts.right, others),
        "f1": f1_scores(counts),
    }
    means = {
        name: ratio((each * occurs).sum(axis=-1), occurs.sum(axis=-1)) for name, each in by_class.items()
    }
    chosen = means if positive is None else {name: each[..., positive] for name, each in by_class.items()}
    return {"accuracy": ratio(counts.right.sum(axis=-1), total), "macro_f1": means["f1"], **chosen}


def accuracy(counts: Confusion) -> float:
    return float(class_measures(counts)["accuracy"])


def macro_f1(counts: Confusion) -> float:
    return float(class_measures(counts)["macro_f1"])
