"""From raw scores to probabilities, and from a promised precision to a threshold.

The true class is the first, second or third candidate, or another. A multinomial logit over these four
outcomes is fitted to out-of-fold scores. It needs only three scores of any learner, and in their
absolute level it can see that no class fits.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from sortyard.learners.candidates import Candidates

LEAST_CONFIDENCE = 0.7
RISK = 0.05  # that the promised precision does not hold
FAMILIARITY_RANGE = (0.45, 0.75)


def logits(
    terms: Sequence[float], scores: Sequence[Any], familiarity: Any, priors: Sequence[Any]
) -> list[Any]:
    """The log-odds of the three candidates and of any other class, for arrays or Spark columns alike."""
    slope, familiar_slope, prior_slope, base, by_first, by_second, by_third, by_familiarity = terms
    sharpness = familiarity * familiar_slope + slope
    ranked = [score * sharpness + prior * prior_slope for score, prior in zip(scores, priors, strict=True)]
    other = scores[0] * by_first + scores[1] * by_second + scores[2] * by_third
    return [*ranked, other + familiarity * by_familiarity + base]


def family_chance(chances: Sequence[Any], siblings: Sequence[Any]) -> Any:
    """The summed probability of the candidates that share the first one's parent, marked 1 in `siblings`."""
    return chances[0] * siblings[0] + chances[1] * siblings[1] + chances[2] * siblings[2]


def log_priors(sizes: Sequence[float]) -> np.ndarray:
    return np.log(np.asarray(sizes) / np.mean(sizes))


def probabilities(terms: Sequence[float], found: Candidates, priors: np.ndarray) -> np.ndarray:
    """One row for each of the four outcomes."""
    odds = logits(terms, list(found.scores.astype(float)), found.familiarity, list(priors[found.labels]))
    return special.softmax(np.array(odds), axis=0)


def calibrate(
    found: Candidates, truth: np.ndarray, shares: np.ndarray, priors: np.ndarray, reweighted: bool
) -> list[float]:
    """Fit the terms of `logits`. `reweighted` lets them undo a learner's favour for small classes."""
    hits = found.labels == truth
    possible = np.arange(4) < len(priors)
    # As in Platt's method, the targets are drawn in a little, so a small perfect sample is not certainty.
    doubt = 1 / (shares.sum() + 2)
    targets = (1 - doubt) * np.vstack([hits, ~hits.any(axis=0)]) + doubt * possible[:, None] / possible.sum()
    targets, scores = targets[possible] * shares, list(found.scores.astype(float))
    by_prior = list(priors[found.labels])
    design = np.array([logits(unit, scores, found.familiarity, by_prior) for unit in np.eye(8)])[:, possible]

    def loss(terms: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(np.tensordot(terms, design, 1), axis=0)
        gradient = np.tensordot(design, np.exp(logs) * targets.sum(axis=0) - targets, 2)
        return -(targets * logs).sum() + 0.005 * terms @ terms, gradient + 0.01 * terms

    free, fixed = (None, None), (0, 0)
    other = [free] * 5 if possible[3] else [(-1e3, -1e3), *[fixed] * 4]
    bounds = [(0.05, None), (0, None), free if reweighted else fixed, *other]
    start = np.array([1.0, 0, 0, 0 if possible[3] else -1e3, 0, 0, 0, 0])
    limits = {"ftol": 1e-14, "maxiter": 500}
    return optimize.minimize(loss, start, jac=True, bounds=bounds, options=limits).x.tolist()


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
