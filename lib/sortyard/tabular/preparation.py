"""Impute, replace outliers, standardise and encode, with figures from the training rows alone."""

import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import sparse

MOST_CATEGORIES = 500
FEWEST_VALUES = 10
_LARGEST = 1e30  # trees work in single precision


class Preparation(NamedTuple):
    """Each field has a value for each column. What lies beyond a fence is replaced by `low` or `high`."""

    median: np.ndarray
    low_fence: np.ndarray
    high_fence: np.ndarray
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, numbers: np.ndarray, level: str = "full") -> "Preparation":
        """`none` only imputes, `scale` also standardises, and `full` also replaces outliers.

        The fences are a box plot's, moved out to the 5th and 95th percentile if those lie beyond. A column
        of few values, or with no box, has no outliers: its rare values are what it has to say.
        """
        ordered, counts = np.sort(numbers, axis=0), (~np.isnan(numbers)).sum(axis=0)
        places = np.array([0.05, 0.25, 0.5, 0.75, 0.95])[:, None] * np.maximum(counts - 1, 0)
        below, above = (
            np.take_along_axis(ordered, end(places).astype(int), 0) for end in (np.floor, np.ceil)
        )
        low, first, median, third, high = np.nan_to_num(below + (above - below) * (places % 1))
        varied = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= FEWEST_VALUES
        reach = np.where(varied & (third > first) & (level == "full"), 1.5 * (third - first), np.inf)
        fences = np.minimum(first - reach, low), np.maximum(third + reach, high)
        plain = cls(median, *fences, low, high, np.zeros_like(median), np.ones_like(median))
        if level == "none":
            return plain
        clean = plain(numbers)
        deviation = np.where(np.ptp(clean, axis=0) > 0, clean.std(axis=0), 1)
        return plain._replace(mean=clean.mean(axis=0), deviation=deviation)

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(numbers), self.median, numbers)
        filled = np.where(filled < self.low_fence, self.low, filled)
        filled = np.where(filled > self.high_fence, self.high, filled)
        return np.clip((filled - self.mean) / self.deviation, -_LARGEST, _LARGEST)

    def outliers(self, numbers: np.ndarray) -> np.ndarray:
        """How many values each column has beyond its fences."""
        return ((numbers < self.low_fence) | (numbers > self.high_fence)).sum(axis=0)


def plain_category(cell: str) -> str:
    """One spelling for composed and decomposed accents, full-width letters, and a word with a full stop."""
    plain = unicodedata.normalize("NFKC", cell)
    return plain.rstrip(".") or plain


def known_categories(cells: np.ndarray) -> list[list[str]]:
    """Each column's commonest categories."""
    known = []
    for column in cells.T:
        counts = Counter[str]()
        for cell, count in Counter(column.tolist()).items():
            counts[plain_category(cell)] += count
        known.append(sorted(dict(counts.most_common(MOST_CATEGORIES))))
    return known


class _Places(dict[str, int]):
    def __missing__(self, cell: str) -> int:
        return self.setdefault(cell, self.get(plain_category(cell), -1))


def category_codes(cells: np.ndarray, known: list[list[str]]) -> np.ndarray:
    """Each cell's place among its column's known categories, or -1."""
    codes = np.empty(cells.shape, np.int32)
    for at, names in enumerate(known):
        places = _Places((name, place) for place, name in enumerate(names))
        codes[:, at] = np.fromiter(map(places.__getitem__, cells[:, at].tolist()), np.int32)
    return codes


def one_hot(codes: np.ndarray, known: list[list[str]]) -> sparse.csr_matrix:
    """A column for each known category. An unknown one is in none."""
    starts = np.cumsum([0, *map(len, known)])
    rows, columns = np.nonzero(codes >= 0)
    places = rows, starts[columns] + codes[rows, columns]
    return sparse.csr_matrix((np.ones(len(rows), np.float32), places), (len(codes), starts[-1]))
