"""Measures of a regression, all from five sums."""

from typing import Any, NamedTuple

import numpy as np


class Sums(NamedTuple):
    """Weighted sums of 1, the truth's distance from any one centre, its square, and the error's."""

    weight: Any
    offset: Any
    squared_offset: Any
    squared_error: Any
    absolute_error: Any


def terms(truth: Any, prediction: Any, weights: Any, centre: float) -> Sums:
    """What each row adds to the sums, for arrays or for Spark's columns."""
    offset, error = truth - centre, prediction - truth
    squared = error * error
    return Sums(
        weights, weights * offset, weights * offset * offset, weights * squared, weights * squared**0.5
    )


def quantity_measures(sums: Sums, width: int) -> dict[str, Any]:
    """`width` counts the features. A measure that the rows cannot give is NaN."""
    with np.errstate(all="ignore"):
        weight, offset, squared_offset, squared_error, absolute_error = (np.asarray(s, float) for s in sums)
        variation = squared_offset - offset**2 / weight
        r2 = np.where(variation > 1e-12 * squared_offset, 1 - squared_error / variation, np.nan)
        adjusted = np.where(weight > width + 1, 1 - (1 - r2) * (weight - 1) / (weight - width - 1), np.nan)
        return {
            "r2": r2,
            "adjusted_r2": adjusted,
            "rmse": np.sqrt(squared_error / weight),
            "mae": absolute_error / weight,
        }


def measure_quantities(
    truth: np.ndarray, prediction: np.ndarray, weights: np.ndarray, width: int
) -> dict[str, Any]:
    return quantity_measures(Sums(*map(np.sum, terms(truth, prediction, weights, truth.mean()))), width)


def plain(measures: dict[str, Any]) -> dict[str, float | None]:
    """The measures as JSON takes them."""
    return {name: float(value) if np.isfinite(value) else None for name, value in measures.items()}
