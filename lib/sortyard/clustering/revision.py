"""Decide a rerun's topics, starting from where the last model puts the documents."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from sortyard.clustering.geometry import centres_of, compact, nearest
from sortyard.clustering.partitions import bisect, kmeans
from sortyard.clustering.smoothing import Neighbourhood, ties
from sortyard.clustering.ward import cut, ward_tree

_MOSTLY_NEW = 0.75
_STRANGE = 0.75
_STRANGE_IF_ALL_NEW = 0.95
_REVIEW_AT = 0.25
_SPLIT_UNDER = 0.5
_APART = 0.9
_MERGE_OVER = 0.25


def new_subjects(graph: Neighbourhood, new: np.ndarray, outlier_scores: np.ndarray) -> np.ndarray:
    """Number the groups of new documents that lie together, away from the earlier topics; others get -1.

    The more of the collection is new, the less newness shows, and the further away a group must be.
    """
    bar = np.interp(new.mean(), [0, 1], [_STRANGE, _STRANGE_IF_ALL_NEW])
    rows = np.flatnonzero(new & (graph.around(new) >= _MOSTLY_NEW) & (graph.around(outlier_scores) >= bar))
    pieces = connected_components(graph.graph[rows][:, rows])[1]
    large = np.bincount(pieces)[pieces] >= _fewest(len(new))
    groups = np.full(len(new), -1)
    groups[rows[large]] = compact(pieces[large])
    return groups


def revise(
    graph: Neighbourhood, earlier: np.ndarray, new: np.ndarray, subjects: np.ndarray, k: int | None, seed: int
) -> np.ndarray:
    """Labels for the rerun to start from. With k there are just so many, by the fewest changes."""
    labels = compact(earlier)
    room = len(labels) if k is None else k - (labels.max() + 1)
    labels = _with_births(graph.places, labels, subjects, room, seed)
    if k is None:
        labels = _without_remnants(graph.places, labels, new)
        return _merged(graph, _split(graph, labels, new & (subjects < 0), seed), new)
    if k <= labels.max():
        return cut(ward_tree(centres_of(graph.places, labels), np.bincount(labels)), k)[labels]
    return bisect(graph.places, labels, k, seed)


def _fewest(documents: int) -> int:
    """How many sampled documents it takes to make a topic."""
    return int(np.clip(np.sqrt(documents) / 3, 4, 25))


def _with_births(
    places: np.ndarray, labels: np.ndarray, subjects: np.ndarray, room: int, seed: int
) -> np.ndarray:
    """Give the largest new subjects a topic each, or several where one is far larger than topics are."""
    usual = len(labels) / (labels.max() + 1)
    labels = labels.copy()
    for subject in np.argsort(-np.bincount(subjects[subjects >= 0]), kind="stable"):
        rows = np.flatnonzero(subjects == subject)
        count = min(room, max(1, int(len(rows) / usual)))
        if count > 0:
            labels[rows] = labels.max() + 1 + kmeans(places[rows], count, seed, starts=3)
            room -= count
    return compact(labels)


def _without_remnants(places: np.ndarray, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """End a topic whose own documents have gone, where only a few strays would keep it."""
    alive = (np.bincount(labels, ~new) > 0) | (np.bincount(labels) >= _fewest(len(labels)))
    if not alive.any():
        return labels
    closest = np.flatnonzero(alive)[nearest(places, centres_of(places, labels)[alive])]
    return compact(np.where(alive[labels], labels, closest))


def _changed(labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.bincount(labels, new) >= _REVIEW_AT * np.bincount(labels)


def _split(graph: Neighbourhood, labels: np.ndarray, new: np.ndarray, seed: int) -> np.ndarray:
    """Halve each much-changed topic whose halves are tied by under half of what chance would give.

    Smoothing finds halves even in noise, so they must also be apart among the vectors' plain neighbours.
    """
    fewest = _fewest(len(labels))
    for label in np.flatnonzero(_changed(labels, new) & (np.bincount(labels) >= 2 * fewest)):
        rows, other = np.flatnonzero(labels == label), labels.max() + 1
        half = rows[kmeans(graph.places[rows], 2, seed, starts=3) == 1]
        if fewest <= len(half) <= len(rows) - fewest:
            trial = labels.copy()
            trial[half] = other
            tied = ties(graph.graph, trial)
            if tied[label, other] < _SPLIT_UNDER * tied[label].sum() * tied[other].sum():
                plain = ties(graph.plain_graph, trial)[np.ix_([label, other], [label, other])]
                labels = trial if plain.trace() >= _APART * plain.sum() else labels
    return labels


def _merged(graph: Neighbourhood, labels: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Join two topics, one much changed, while over a quarter of one's ties go to the other."""
    while True:
        tied, changed = ties(graph.graph, labels), _changed(labels, new)
        volumes = tied.sum(axis=1)
        shares = tied / np.maximum(volumes, 1e-12)[:, None]
        shares *= (changed[:, None] | changed) & (tied > np.outer(volumes, volumes))
        np.fill_diagonal(shares, 0)
        if shares.max() <= _MERGE_OVER:
            return labels
        weaker, stronger = np.unravel_index(shares.argmax(), shares.shape)
        labels = compact(np.where(labels == weaker, stronger, labels))
