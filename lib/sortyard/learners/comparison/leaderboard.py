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
from sortyard.learners.protocols import Protocol
from sortyard.metrics.classes import Confusion, class_measures
from sortyard.metrics.quantities import Sums, plain, quantity_measures, terms

RESAMPLES = 400
SIGNIFICANCE = 0.05
Figures = dict[str, float | None]


@dataclass(frozen=True)
class Standing:
    """`spread` is the standard deviation over the splits or, if they are one or pooled, over resamples."""

    trial: Trial
    pooled: Outcome
    means: Figures
    spread: Figures
    tied: bool
    """Whether the data cannot show it to be worse than the best learner."""


def rank(
    trials: Sequence[Trial], protocol: Protocol, metric: str, classes: int, positive: int | None, seed: int
) -> list[Standing]:
    """Best first. All are measured on the same random halves of the tested texts, records or groups.

    A half, counted twice, varies as a bootstrap's resample does.
    """
    trials = [trial for trial in trials if trial.rounds]
    pooled = [Outcome.join(trial.rounds) for trial in trials]
    units = pd.Index(np.unique(np.concatenate([each.units for each in pooled])))
    draws = np.random.default_rng(seed).integers(2, size=(len(units), RESAMPLES), dtype=bool) * np.float32(2)
    resampled = [_resampled(each, units, draws, classes, positive) for each in pooled]
    figures = [_figures(*each, protocol) for each in zip(trials, resampled, strict=True)]
    means = [mean for mean, _ in figures]
    order = sorted(range(len(trials)), key=lambda at: (-(means[at][metric] or 0), means[at].get("rmse") or 0))
    best = resampled[next(at for at in order if trials[at].method)][metric]
    tied = [bool(np.mean(best > each[metric] + 1e-9) < 1 - SIGNIFICANCE / 2) for each in resampled]
    return [Standing(trials[at], pooled[at], *figures[at], tied[at]) for at in order]


def _figures(trial: Trial, resampled: dict[str, Any], protocol: Protocol) -> tuple[Figures, Figures]:
    """Each measure's mean and spread."""
    rounds = {name: [each.measures[name] for each in trial.rounds] for name in trial.rounds[0].measures}
    varied = resampled if protocol.pooled or len(trial.rounds) == 1 else rounds
    with warnings.catch_warnings(action="ignore"):  # a measure that no round has is NaN
        means = {name: np.nanmean(values) for name, values in rounds.items()}
        return plain(means), plain({name: np.nanstd(varied.get(name, []), ddof=1) for name in rounds})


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
