"""From raw scores to probabilities.

The true class is the first, second or third candidate, or another. A multinomial logit over these four
outcomes is fitted to out-of-fold scores. It needs only three scores of any learner, and in their
absolute level it can see that no class fits. The first candidate's log-odds are then corrected: by a slope
and an offset of its class's own, as some classes are less to be trusted than their scores say, and by a
quadratic in the three scores, as a strong rival or a noisy label bends the straight line.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from sortyard.learners.candidates import DIGITS, Candidates


class Calibration(NamedTuple):
    """`terms` are those of `logits`, `spans` and `bends` those of `quadratic`; the rest are by class."""

    terms: np.ndarray
    priors: np.ndarray
    spans: np.ndarray
    bends: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray

    @classmethod
    def among(cls, arrays: Mapping[str, np.ndarray]) -> "Calibration | None":
        return cls(*(arrays[name] for name in cls._fields)) if "terms" in arrays else None

    def __call__(self, found: Candidates) -> Candidates:
        """The candidates with probabilities for scores, in whole ten-thousandths."""
        odds, shares = first_odds(logits(self.terms, found, self.priors))
        label, bends = np.maximum(found.labels[0], 0), self.bends.tolist()
        bent = sum(bend * term for bend, term in zip(bends, quadratic(found.scores, self.spans), strict=True))
        first = 1 / (1 + np.exp(-odds * self.slopes[label] - self.offsets[label] - bent))
        chances = np.vstack([first, shares[:2] * (1 - first)])
        for rank in (1, 2):
            np.minimum(chances[rank], chances[rank - 1], out=chances[rank])
        return found._replace(scores=np.floor(chances * DIGITS).astype(np.float32))


def logits(terms: np.ndarray, found: Candidates, priors: np.ndarray) -> np.ndarray:
    """A row for each of the four outcomes; linear in the eight terms."""
    slope, familiar_slope, prior_slope, base, by_first, by_second, by_third, by_familiarity = terms.tolist()
    scores, familiarity = found.scores, found.familiarity
    ranked = scores * (familiarity * familiar_slope + slope)
    if prior_slope:
        ranked += priors[np.maximum(found.labels, 0)] * prior_slope
    other = scores[0] * by_first + scores[1] * by_second + scores[2] * by_third
    return np.vstack([ranked, other + familiarity * by_familiarity + base])


def quadratic(scores: np.ndarray, spans: np.ndarray) -> Iterator[np.ndarray]:
    """The three scores, put between -1 and 1, and their products. Past its span a score changes nothing."""
    low, high = spans.astype(scores.dtype)[:, :, None]
    placed = (2 * np.clip(scores, low, high) - (low + high)) / np.maximum(high - low, 0.01)
    yield from placed
    yield from (one * other for one, other in combinations_with_replacement(placed, 2))


def first_odds(outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of the first outcome, and how the other three share the rest."""
    highest = outcomes[1:].max(axis=0)
    others = np.exp(outcomes[1:] - highest)
    total = others.sum(axis=0)
    return np.clip(outcomes[0] - highest - np.log(total), -15, 15), others / total
