"""Judge a network on the watched rows, from sums that several processes can add up."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

FAVOURS = np.linspace(0, 1.2, 25)
SMOOTHING = 2  # in steps of FAVOURS: the peak of a few hundred rare rows is mostly chance


def rarity(sizes: Sequence[float]) -> np.ndarray:
    """How far each class lies below the largest, in logarithms; 0 for a class with no rows."""
    counts = np.asarray(sizes)
    return np.log(counts.max() / np.where(counts > 0, counts, counts.max())).astype(np.float32)


def tallies(scores: np.ndarray, labels: np.ndarray, shares: np.ndarray, rare: np.ndarray) -> np.ndarray:
    """For each favour: each class's hits, and its true and predicted rows together."""
    found, classes = np.zeros((len(FAVOURS), 2, len(rare))), len(rare)
    for tally, favour in zip(found, FAVOURS, strict=True):
        answers = (scores + favour * rare).argmax(axis=1)
        tally[0] = np.bincount(labels, shares * (answers == labels), classes)
        tally[1] = np.bincount(labels, shares, classes) + np.bincount(answers, shares, classes)
    return found


def best_favour(summed: np.ndarray) -> float:
    """The multiple of `rarity` that, added to the scores, gives the highest macro F1."""
    hits, rows = summed[:, 0], summed[:, 1]
    macro_f1 = (2 * hits / np.where(rows > 0, rows, 1)).sum(axis=1) / (rows > 0).sum(axis=1)
    smooth = ndimage.gaussian_filter1d(macro_f1, SMOOTHING, mode="nearest")
    return round(float(FAVOURS[smooth.round(9).argmax()]), 2)
