"""Every measure against scikit-learn's, on seeded cases with ties, weights and absent classes."""

import numpy as np
import pytest
from sklearn import metrics

from sortyard.learners.comparison.outcomes import Outcome


@pytest.mark.parametrize("seed", range(12))
def test_measures_of_classes(seed):
    random, classes = np.random.default_rng(seed), (2, 3, 7)[seed % 3]
    truth, weights = random.integers(0, min(classes, 6), 80), random.choice([0.5, 1, 1], 80)
    chances = (random.random((80, classes)) + np.eye(classes)[truth] * 0.4).round(1)
    prediction, positive = chances.argmax(axis=1), None if seed % 2 else 1
    found = Outcome(truth, prediction, weights, truth, chances).measured(classes, positive).measures
    pair, judged = (truth, prediction), np.unique(truth) if positive is None else [positive]
    options = {"sample_weight": weights, "average": "macro", "labels": positive and [positive]}
    ranked = {"roc_auc": metrics.roc_auc_score, "pr_auc": metrics.average_precision_score}
    expected = {
        "accuracy": metrics.accuracy_score(*pair, sample_weight=weights),
        "macro_f1": metrics.f1_score(*pair, sample_weight=weights, average="macro"),
        "precision": metrics.precision_score(*pair, **options, zero_division=0),
        "recall": metrics.recall_score(*pair, **options, zero_division=0),
        "f1": metrics.f1_score(*pair, **options),
        "specificity": np.mean(
            [
                metrics.recall_score(truth != each, prediction != each, sample_weight=weights)
                for each in (np.union1d(*pair) if positive is None else judged)
            ]
        ),
        **{
            name: np.mean([area(truth == each, chances[:, each], sample_weight=weights) for each in judged])
            for name, area in ranked.items()
        },
    }
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_measures_of_quantities(seed):
    random = np.random.default_rng(seed)
    truth, weights = 10.0 ** (3 * seed) + random.normal(size=50), random.choice([0.5, 1], 50)
    pair = truth, truth + random.normal(0, 0.5, 50)
    found = Outcome(*pair, weights, truth, truth, chosen={"features": 4}).measured(0, None).measures
    r2, count = metrics.r2_score(*pair, sample_weight=weights), weights.sum()
    expected = {
        "r2": r2,
        "adjusted_r2": 1 - (1 - r2) * (count - 1) / (count - 5),
        "rmse": metrics.root_mean_squared_error(*pair, sample_weight=weights),
        "mae": metrics.mean_absolute_error(*pair, sample_weight=weights),
    }
    assert found == pytest.approx(expected, abs=1e-9)
