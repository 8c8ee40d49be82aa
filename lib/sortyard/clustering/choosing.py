"""Choose the number of topics by the modularity of the neighbour graph."""

from collections.abc import Iterator

from sortyard.clustering.partitions import kmeans
from sortyard.clustering.sample import Sample

_MOST = 200
_TEXTS_PER_TOPIC = 4
_TOLERANCE = 0.005
_PAST_THE_PEAK = 0.03


def choose_k(sample: Sample, seed: int) -> tuple[int, dict[int, float]]:
    """The largest k whose modularity is within 0.005 of the best, and the modularity of each k tried."""
    neighbourhood = sample.neighbourhood
    curve: dict[int, float] = {}
    for k in _candidates(min(len(sample), _MOST, max(2, len(sample) // _TEXTS_PER_TOPIC))):
        curve[k] = neighbourhood.modularity(kmeans(neighbourhood.places, k, seed, starts=2))
        if curve[k] < max(curve.values()) - _PAST_THE_PEAK:
            break
    return max(k for k, found in curve.items() if found >= max(curve.values()) - _TOLERANCE), curve


def _candidates(most: int) -> Iterator[int]:
    """Every number up to 14, then steps of about a seventh."""
    k = min(2, most)
    while k <= most:
        yield k
        k += max(1, k // 7)
