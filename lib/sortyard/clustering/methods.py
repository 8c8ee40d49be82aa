"""The table of clustering methods."""

from sortyard.clustering.estimators import Agglomerative, BisectingKMeans, Clusterer, KMeans, SmoothedKMeans
from sortyard.clustering.mllib import MLlibBisectingKMeans, MLlibKMeans
from sortyard.clustering.topics import INDEX
from sortyard.text.vectors import EMBEDDING

METHODS: dict[str, type[Clusterer]] = {
    "smoothed": SmoothedKMeans,
    "kmeans": KMeans,
    "bisecting": BisectingKMeans,
    "agglomerative": Agglomerative,
    "mllib-kmeans": MLlibKMeans,
    "mllib-bisecting": MLlibBisectingKMeans,
}


def method(name: str, k: int, seed: int) -> Clusterer:
    """A method that reads a representation's vectors, and writes what the `Topics` stage reads."""
    return METHODS[name](k=k, seed=seed, features=EMBEDDING, prediction=INDEX)
