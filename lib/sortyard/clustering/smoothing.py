"""The neighbour graph of a sample, and the space in which the default method clusters."""

from functools import cached_property

import numpy as np
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from sortyard.clustering.geometry import centres_of, membership, unit
from sortyard.clustering.neighbours import PLACING_NEIGHBOURS, among, most_similar, project

_WIDEST = 384
_FIRST_AXES = 64
_AXES = 128
_NEIGHBOURS = 30
_STEPS = 25
_ROUNDS = 2
_HUB_PENALTY = 0.5
_LEAST_AGREEMENT = 0.02
_PULL = 0.5


class Neighbourhood:
    """Points projected on the axes along which neighbours agree, then averaged over their graph."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points
        self.count = count = int(np.clip(np.sqrt(len(points)), 2, _NEIGHBOURS))
        mean = points.mean(axis=0)
        axes = _shared_axes(points - mean, count // 2)
        smoothed = landmarks = project(points, mean, axes)
        rows, cosines = most_similar(landmarks, landmarks, max(2 * count, PLACING_NEIGHBOURS))
        overlaps = _overlaps(_hubs_last(rows, cosines, count))
        walk = normalize(overlaps, "l1")
        for _ in range(_STEPS):
            smoothed = unit(walk @ smoothed)
        self.space = {"mean": mean, "axes": axes, "landmarks": landmarks, "smoothed": smoothed}
        self.graph = sparse.csr_array(overlaps - sparse.diags_array(overlaps.diagonal()))
        closest = np.s_[:, :PLACING_NEIGHBOURS]
        self.places = among(landmarks, rows[closest], cosines[closest], smoothed)
        """Where the points themselves lie in the space."""

    def space_holding(self, labels: np.ndarray, held: np.ndarray) -> dict[str, np.ndarray]:
        """The space with the `held` landmarks drawn towards their cluster's centre, to stay in it."""
        smoothed = self.space["smoothed"]
        drawn = unit((1 - _PULL) * smoothed + _PULL * centres_of(smoothed, labels)[labels])
        return self.space | {"smoothed": np.where(held[:, None], drawn, smoothed)}

    def around(self, values: np.ndarray) -> np.ndarray:
        """The mean of a value over each point's neighbours."""
        return normalize(self.graph, "l1") @ values

    @cached_property
    def plain_graph(self) -> sparse.csr_array:
        """Links between the nearest neighbours of the points as they came, only centred."""
        centred = unit(self.points - self.space["mean"])
        links = _links(most_similar(centred, centred, self.count)[0][:, 1:])
        return links + links.T


def ties(graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """The share of a graph's weight that runs from each cluster to each cluster."""
    members = membership(labels)
    return (members @ graph @ members.T).toarray() / max(graph.sum(), 1e-12)


def modularity(graph: sparse.csr_array, labels: np.ndarray) -> float:
    """The share of weight inside clusters, less the share that their sizes give by chance."""
    shares = ties(graph, labels)
    return float(np.trace(shares) - np.square(shares.sum(axis=1)).sum())


def _shared_axes(centred: np.ndarray, count: int) -> np.ndarray:
    """A locality-preserving projection: wording that is one text's own goes, shared subject matter stays.

    The neighbours that it learns from are first found on the leading principal axes, half whitened, and
    then again on the axes that those gave.
    """
    _, spreads, principal = randomized_svd(centred, min(_WIDEST, *centred.shape), n_iter=2, random_state=0)
    scores, spreads = centred @ principal.T, np.maximum(spreads, 1e-6)
    variances = np.square(spreads, dtype=np.float64)
    axes = np.diag(spreads**-0.5)[:, : min(_FIRST_AXES, max(2, len(centred) // 5))]
    for _ in range(_ROUNDS):
        projected = unit(scores @ axes)
        rows = most_similar(projected, projected, count + 1)[0]
        links = _links(rows[:, 1:] if len(rows) > 1 else rows)
        shared = scores.T @ (normalize(links + links.T, "l1") @ scores)
        agreements, found = linalg.eigh((shared + shared.T) / 2, np.diag(variances + variances.mean()))
        axes = (found[:, -_AXES:] * np.maximum(agreements[-_AXES:], _LEAST_AGREEMENT)).astype(np.float32)
    return (principal.T @ axes).astype(np.float32)


def _hubs_last(rows: np.ndarray, cosines: np.ndarray, count: int) -> np.ndarray:
    """The best `count` of each point's candidates. A hub, which is close to many, counts as further off."""
    crowding = cosines[:, :count].mean(axis=1)
    best = np.argsort(_HUB_PENALTY * crowding[rows] - cosines, kind="stable")[:, :count]
    return np.take_along_axis(rows, best, axis=1)


def _links(rows: np.ndarray) -> sparse.csr_array:
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    return sparse.csr_array((np.ones(rows.size, np.float32), rows.ravel(), starts), (len(rows), len(rows)))


def _overlaps(rows: np.ndarray) -> sparse.csr_array:
    """Link neighbours, each pair weighted by the Jaccard index of their lists of neighbours."""
    links = _links(rows)
    shared = sparse.csr_array((links @ links.T).multiply((links + links.T) > 0))
    shared.data /= 2 * rows.shape[1] - shared.data
    return shared
