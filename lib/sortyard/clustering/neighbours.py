"""Exact nearest neighbours of unit vectors, and placing a point among its neighbours."""

import numba
import numpy as np

from sortyard.clustering.geometry import blocks, unit

PLACING_NEIGHBOURS = 10
_SOFTENING = 0.01  # added to a cosine distance before it is inverted into a weight
_OWN_WEIGHT = 0.3


@numba.njit(cache=True, nogil=True)
def largest_in_rows(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `count` largest scores, largest first; ties go to the left."""
    columns = np.zeros((len(scores), count), np.int64)
    values = np.full((len(scores), count), -np.inf, np.float32)
    for row in range(len(scores)):
        bar = values[row, -1]
        for column, score in enumerate(scores[row]):
            if score > bar:
                place = count - 1
                while place and values[row, place - 1] < score:
                    values[row, place], columns[row, place] = values[row, place - 1], columns[row, place - 1]
                    place -= 1
                values[row, place], columns[row, place] = score, column
                bar = values[row, -1]
    return columns, values


def most_similar(points: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the rows of `others` with the highest cosines, and those cosines."""
    count = min(count, len(others))
    found = [largest_in_rows(block @ others.T, count) for block in blocks(points, len(others))]
    return np.vstack([rows for rows, _ in found]), np.vstack([cosines for _, cosines in found])


def project(points: np.ndarray, mean: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return unit((points - mean) @ axes)


def smooth(points: np.ndarray, space: dict[str, np.ndarray]) -> np.ndarray:
    """Where points lie in a smoothed space."""
    own = project(points, space["mean"], space["axes"])
    return among(own, *most_similar(own, space["landmarks"], PLACING_NEIGHBOURS), space["smoothed"])


def among(own: np.ndarray, rows: np.ndarray, cosines: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """Move each point to where its closest landmarks have gone, keeping a little of its own direction."""
    weights = 1 / (1 + _SOFTENING - cosines)
    around = sum(weights[:, [rank]] * smoothed[rows[:, rank]] for rank in range(rows.shape[1]))
    return unit(around / weights.sum(axis=1, keepdims=True) + _OWN_WEIGHT * own)
