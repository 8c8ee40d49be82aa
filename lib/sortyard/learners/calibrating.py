"""Fit a calibration to out-of-fold candidates, and find the threshold that keeps a promised precision."""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from sortyard.learners.calibration import Calibration, first_odds, logits
from sortyard.learners.candidates import DIGITS, Candidates

LEAST_CONFIDENCE = 0.7
RISK = 0.025  # of each bound; taking the lowest threshold that passes about doubles it
FAMILIARITY_RANGE = (0.45, 0.75)
SLOPE_PENALTY, OFFSET_PENALTY = 30, 5


def calibrate(
    found: Candidates, sample: pd.DataFrame, sizes: list[float], reweighted: bool
) -> tuple[Calibration, np.ndarray]:
    """Also give the three probabilities of each row of `sample` (`label`, `share`, `fold`).

    Those come from class terms fitted without the row's fold, so a threshold on them is not flattered.
    `reweighted` lets the terms undo a learner's favour for small classes.
    """
    priors, shares = np.log(np.asarray(sizes) / np.mean(sizes)), sample.share.to_numpy()
    # As in Platt's method, the targets are drawn in a little, so a small perfect sample is not certainty.
    hits, possible, doubt = (
        found.labels == sample.label.to_numpy(),
        np.arange(4) < len(sizes),
        1 / (shares.sum() + 2),
    )
    targets = (1 - doubt) * np.vstack([hits, ~hits.any(axis=0)]) + doubt * possible[:, None] / possible.sum()
    terms = _shared_terms(found, targets * shares, priors, possible, reweighted)
    odds = first_odds(logits(terms, found, priors))[0]

    def fit(weights: np.ndarray) -> Calibration:
        return Calibration(
            terms, priors, *_class_terms(odds, found.labels[0], targets[0], weights, len(sizes))
        )

    chances = np.zeros(found.scores.shape)
    for fold in sample.fold.unique():
        held = (sample.fold == fold).to_numpy()
        chances[:, held] = fit(shares * ~held)(found).scores[:, held]
    return fit(shares), chances / DIGITS


def _shared_terms(
    found: Candidates, targets: np.ndarray, priors: np.ndarray, possible: np.ndarray, reweighted: bool
) -> np.ndarray:
    design, targets = (
        np.array([logits(unit, found, priors) for unit in np.eye(8)])[:, possible],
        targets[possible],
    )

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(np.tensordot(terms, design, 1), axis=0)
        gradient = np.tensordot(design, np.exp(logs) * targets.sum(axis=0) - targets, 2)
        return -(targets * logs).sum() + 0.005 * terms @ terms, gradient + 0.01 * terms

    free, fixed = (None, None), (0, 0)
    other = [free] * 5 if possible[3] else [(-1e3, -1e3), *[fixed] * 4]
    bounds = [(0.05, None), (0, None), free if reweighted else fixed, *other]
    start = np.array([1.0, 0, 0, 0 if possible[3] else -1e3, 0, 0, 0, 0])
    return optimize.minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-14, "maxiter": 500}).x


def _class_terms(
    odds: np.ndarray, labels: np.ndarray, right: np.ndarray, weights: np.ndarray, classes: int
) -> list[np.ndarray]:
    """Each class's slope and offset, drawn towards 1 and 0."""
    neutral, penalties = np.repeat([1.0, 0.0], classes), np.repeat([SLOPE_PENALTY, OFFSET_PENALTY], classes)

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        adjusted, away = odds * terms[:classes][labels] + terms[classes:][labels], terms - neutral
        errors = weights * (special.expit(adjusted) - right)
        gradient = np.concatenate([np.bincount(labels, each, classes) for each in (errors * odds, errors)])
        misfit = weights @ (np.logaddexp(0, adjusted) - right * adjusted)
        return misfit + penalties @ away**2 / 2, gradient + penalties * away

    bounds = [(0, 3)] * classes + [(-10, 10)] * classes
    return np.split(optimize.minimize(loss, neutral, jac=True, bounds=bounds).x, 2)


def least_familiarity(familiarity: np.ndarray) -> float:
    """Below this a text is unlike the training texts: fewer than 2% of their own kind fall so low."""
    return float(np.clip(np.quantile(familiarity, 0.02), *FAMILIARITY_RANGE))


def threshold(
    confidence: np.ndarray, right: np.ndarray, shares: np.ndarray, precision: float
) -> float | None:
    """The lowest confidence above which the Clopper-Pearson lower bound reaches `precision`, if any."""
    order = np.argsort(-confidence, kind="stable")
    order = order[confidence[order] >= LEAST_CONFIDENCE]
    hits, misses = np.cumsum((shares * right)[order]), np.cumsum((shares * ~right)[order])
    last_of_equals = np.diff(confidence[order], append=-1) != 0
    proven = np.flatnonzero((stats.beta.ppf(RISK, hits, misses + 1) >= precision) & last_of_equals)
    return float(confidence[order[proven[-1]]]) if len(proven) else None


def texts_needed(precision: float) -> int:
    """How many texts, all right, it takes to prove a precision."""
    return int(np.ceil(np.log(RISK) / np.log(precision)))
