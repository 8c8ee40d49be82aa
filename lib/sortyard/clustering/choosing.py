"""Choose the number of topics by the modularity of the neighbour graph."""

from collections.abc import Iterator

from sortyard.clustering.partitions import kmeans
from sortyard.clustering.sample import Sample
from sortyard.clustering.smoothing import modularity, ties

_MOST = 200
_TEXTS_PER_TOPIC = 4
_TOLERANCE = 0.005
_PAST_THE_PEAK = 0.03
_CLEAR = 0.99


def choose_k(sample: Sample, seed: int) -> tuple[int, dict[int, float]]:
    """The largest k whose modularity is within 0.005 of the best, and the modularity of each k tried.

    Smoothing finds parts even in noise. So groups with hardly a link between them stay whole, unless the
    finer topics are also the better ones among the vectors' plain neighbours.
    """
    neighbourhood = sample.neighbourhood
    curve: dict[int, float] = {}
    labels = {}
    for k in _candidates(min(len(sample), _MOST, max(2, len(sample) // _TEXTS_PER_TOPIC))):
        labels[k] = kmeans(neighbourhood.places, k, seed, starts=2)
        curve[k] = modularity(neighbourhood.graph, labels[k])
        if curve[k] < max(curve.values()) - _PAST_THE_PEAK:
            break
    chosen = max(k for k, found in curve.items() if found >= max(curve.values()) - _TOLERANCE)
    if clear := [k for k in curve if k < chosen and ties(neighbourhood.graph, labels[k]).trace() >= _CLEAR]:
        chosen = max((max(clear), chosen), key=lambda k: modularity(neighbourhood.plain_graph, labels[k]))
    return chosen, curve


def _candidates(most: int) -> Iterator[int]:
    """Every number up to 14, then steps of about a seventh."""
    k = min(2, most)
    while k <= most:
        yield k
        k += max(1, k // 7)
