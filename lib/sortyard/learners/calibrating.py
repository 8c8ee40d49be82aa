"""Fit a calibration to out-of-fold candidates, and find the threshold that keeps a promised precision."""

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special, stats

from sortyard.learners.calibration import Calibration, first_odds, logits, quadratic
from sortyard.learners.candidates import DIGITS, Candidates

LEAST_CONFIDENCE = 0.7
RISK = 0.025  # of each bound; taking the lowest threshold that passes about doubles it
FAMILIARITY_RANGE = (0.45, 0.75)
BEND_PENALTY, SLOPE_PENALTY, OFFSET_PENALTY = 0.5, 30, 5


def calibrate(
    found: Candidates, sample: pd.DataFrame, sizes: list[float], reweighted: bool
) -> tuple[Calibration, np.ndarray]:
    """Also give the three probabilities of each row of `sample` (`label`, `share`, `fold`).

    Those come from corrections fitted without the row's fold, so a threshold on them is not flattered.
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
    spans = np.quantile(found.scores, [0.005, 0.995], axis=1)
    curved = np.array(list(quadratic(found.scores, spans)))
    design, penalties = _correction_design(odds, curved, found.labels[0], len(sizes))

    def fit(weights: np.ndarray) -> Calibration:
        fitted = _corrections(design, penalties, odds, targets[0], weights)
        bends, slopes, offsets = np.split(fitted, [-2 * len(sizes), -len(sizes)])
        return Calibration(terms, priors, spans, bends, np.maximum(1 + slopes, 0), offsets)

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


def _correction_design(
    odds: np.ndarray, curved: np.ndarray, labels: np.ndarray, classes: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """A column for each bend, each class's slope and each class's offset; and their penalties."""
    by_class = sparse.eye_array(classes, format="csr")[labels]
    design = sparse.hstack([sparse.csr_array(curved.T), by_class * odds[:, None], by_class], format="csr")
    return design, np.repeat([BEND_PENALTY, SLOPE_PENALTY, OFFSET_PENALTY], [len(curved), classes, classes])


def _corrections(
    design: sparse.csr_array, penalties: np.ndarray, odds: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A logistic regression that starts from `odds`, with its terms drawn towards 0."""
    chances = special.expit(odds)
    units = (
        design.power(2).T @ (weights * chances * (1 - chances)) + penalties
    ) ** -0.5  # for a quick descent

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        terms = steps * units
        corrected = odds + design @ terms
        misfit = weights @ (np.logaddexp(0, corrected) - right * corrected)
        gradient = (weights * (special.expit(corrected) - right)) @ design
        return misfit + penalties @ terms**2 / 2, (gradient + penalties * terms) * units

    return optimize.minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B").x * units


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
