"""Rank the trials, and find which cannot be told apart from the best."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sortyard.learners.comparison.outcomes import Outcome
from sortyard.learners.comparison.trials import Trial
from sortyard.metrics.classes import Confusion, class_measures
from sortyard.metrics.quantities import Sums, plain, quantity_measures, terms

RESAMPLES = 400
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Standing:
    """`spread` is the standard deviation over the rounds, or with one round over resamples of its rows."""

    trial: Trial
    pooled: Outcome
    means: dict[str, float | None]
    spread: dict[str, float | None]
    tied: bool
    """Whether the data cannot show it to be worse than the best learner."""


def rank(
    trials: Sequence[Trial], metric: str, classes: int, positive: int | None, seed: int
) -> list[Standing]:
    """Best first. All are measured on the same resamples of the tested texts, records or groups."""
    trials = [trial for trial in trials if trial.rounds]
    pooled = [Outcome.join(trial.rounds) for trial in trials]
    units = pd.Index(np.unique(np.concatenate([each.units for each in pooled])))
    draws = np.random.default_rng(seed).poisson(size=(len(units), RESAMPLES)).astype(np.float32)
    resampled = [_resampled(each, units, draws, classes, positive) for each in pooled]
    with warnings.catch_warnings(action="ignore"):  # a measure that no round has is NaN
        rounds = [
            {name: [each.measures[name] for each in t.rounds] for name in t.rounds[0].measures}
            for t in trials
        ]
        means = [plain({name: np.nanmean(values) for name, values in each.items()}) for each in rounds]
        spreads = [
            plain(
                {
                    name: np.nanstd(values if len(values) > 1 else again.get(name, []), ddof=1)
                    for name, values in each.items()
                }
            )
            for each, again in zip(rounds, resampled, strict=True)
        ]
    order = sorted(range(len(trials)), key=lambda at: (-(means[at][metric] or 0), means[at].get("rmse") or 0))
    best = next(at for at in order if trials[at].method)
    return [
        Standing(
            trials[at],
            pooled[at],
            means[at],
            spreads[at],
            bool(np.mean(~(resampled[best][metric] > resampled[at][metric] + 1e-9)) > SIGNIFICANCE / 2),
        )
        for at in order
    ]


def _resampled(
    outcome: Outcome, units: pd.Index, draws: np.ndarray, classes: int, positive: int | None
) -> dict[str, Any]:
    """The measures of each resample, in which a unit counts as often as `draws` says."""
    truth, prediction, weights = outcome.truth, outcome.prediction, outcome.weights
    places = units.get_indexer(outcome.units)
    if not classes:
        added = terms(truth, prediction, weights, truth.mean())
        sums = np.array([np.bincount(places, each, len(units)) for each in added]) @ draws
        return quantity_measures(Sums(*sums), outcome.chosen.get("features", 0))

    def counts(labels: np.ndarray, counted: np.ndarray) -> np.ndarray:
        return (
            sparse.csr_array((counted.astype(np.float32), (labels, places)), (classes, len(units))) @ draws
        ).T

    right = weights * (truth == prediction)
    return class_measures(
        Confusion(counts(truth, weights), counts(prediction, weights), counts(truth, right)), positive
    )
