"""Sortyard's clustering methods, as Spark ML estimators.

>>> KMeans(k=100, features="embedding").fit(vectors).transform(vectors)
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyspark.ml import Estimator
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.geometry import centres_of, compact, membership, nearest
from sortyard.clustering.models import CentresModel, floats
from sortyard.clustering.neighbours import smooth
from sortyard.clustering.partitions import bisect, kmeans, outline, settle
from sortyard.clustering.passes import refine
from sortyard.clustering.sample import KEY, Sample
from sortyard.clustering.ward import cut, ward_tree
from sortyard.runtime.stages import Arrays, Stage

_STARTS_BUDGET = 1.5e9  # points x dimensions x clusters, over all k-means++ starts
_ROUNDS_BEFORE_PASSES = 15


@dataclass(frozen=True)
class Start:
    """Where a rerun begins. The arrays have a value for each point of the sample."""

    labels: np.ndarray
    known: np.ndarray
    """Was in the last run."""
    novel: np.ndarray
    """Belongs to a subject that the last run lacked."""
    earlier: Arrays | None = None
    """The last model, if its vectors mean the same as these."""
    steady: bool = False
    """Whether `earlier` still fits: the topics are the same, and so are most of the documents."""


class Clusterer(Stage, Estimator):
    """Learn k clusters of the arrays or vectors in `features` from a sample, then finish on all rows."""

    k: int = 2
    seed: int = 0
    features: str = "features"
    prediction: str = "prediction"

    def fit_sample(self, sample: Sample, table: DataFrame | None = None, start: Start | None = None) -> Any:
        """Fit to a sample that is already drawn; without its `table`, to the sample alone."""
        sample.check(self.k)
        vectors = None if table is None else table.select(floats(table, self.features)).dropna()
        arrays = self._resume(sample, vectors, start) if start else self._learn(sample, vectors)
        return CentresModel(features=self.features, prediction=self.prediction, arrays=arrays)

    def labels(self, model: Any, sample: Sample) -> np.ndarray:
        """The clusters that a model of this method gives a sample."""
        return model.place(sample.points)

    def pruned(self, model: Any, sample: Sample) -> tuple[Any, np.ndarray]:
        """The model without the clusters that no sampled point falls in, and the sample's labels."""
        labels, arrays = self.labels(model, sample), model.arrays
        owners = arrays.get("labels", np.arange(len(arrays["centres"])))
        used = np.isin(owners, labels)
        kept = {"centres": arrays["centres"][used]} | (
            {"labels": compact(owners[used])} if "labels" in arrays else {}
        )
        return replace(model, arrays=arrays | kept), compact(labels)

    def _fit(self, dataset: DataFrame) -> Any:
        vectors = dataset.select(floats(dataset, self.features).alias("vector"))
        sample = Sample.draw(vectors.withColumn(KEY, F.xxhash64("vector")), "vector", self.k)
        return self.fit_sample(sample, dataset)

    def _learn(self, sample: Sample, vectors: DataFrame | None) -> Arrays:
        raise NotImplementedError

    def _resume(self, sample: Sample, vectors: DataFrame | None, start: Start) -> Arrays:
        raise NotImplementedError

    def _starts(self, points: np.ndarray) -> int:
        return int(np.clip(_STARTS_BUDGET // (points.size * self.k), 1, 10))


class KMeans(Clusterer):
    """k-means++ on the sample's outline, Lloyd's iteration on the sample, then passes over the table."""

    def _learn(self, sample: Sample, vectors: DataFrame | None) -> Arrays:
        points, labels = sample.points, self._first_labels(sample.points)
        labels = settle(points, labels) if sample.whole else settle(points, labels, _ROUNDS_BEFORE_PASSES)
        return _finished(centres_of(points, labels), vectors)

    def _first_labels(self, points: np.ndarray) -> np.ndarray:
        return kmeans(outline(points), self.k, self.seed, self._starts(points))

    def _resume(self, sample: Sample, vectors: DataFrame | None, start: Start) -> Arrays:
        if start.earlier and start.steady:
            return _finished(start.earlier["centres"], vectors)
        return _finished(centres_of(sample.points, start.labels), vectors)


class BisectingKMeans(KMeans):
    """Repeated halving of the widest cluster, refined by Lloyd's iteration."""

    def _first_labels(self, points: np.ndarray) -> np.ndarray:
        few = outline(points)
        return settle(few, bisect(few, np.zeros(len(points), int), self.k, self.seed))


class Agglomerative(Clusterer):
    """Ward's method: on the vectors themselves up to `exact` distinct ones, beyond on `fine` k-means centres.

    A new vector joins the cluster of the closest of those.
    """

    exact: int = 8000
    fine: int = 1000

    def _learn(self, sample: Sample, vectors: DataFrame | None) -> Arrays:
        if sample.whole and len(sample) <= self.exact:
            return {"centres": sample.points, "labels": cut(sample.tree, self.k)}
        count = min(len(sample), max(self.fine, 4 * self.k))
        labels = settle(
            sample.points, nearest(sample.points, sample.points[:count])
        )  # they lie in random order
        centres, sizes = centres_of(sample.points, labels), np.bincount(labels)
        if vectors is not None:
            centres, sizes = refine(vectors, centres)
        centres, sizes = centres[sizes > 0], sizes[sizes > 0]
        return {"centres": centres, "labels": cut(ward_tree(centres, sizes), self.k)}

    def _resume(self, sample: Sample, vectors: DataFrame | None, start: Start) -> Arrays:
        if start.earlier and start.steady:
            return start.earlier
        if start.earlier:
            centres = np.vstack([start.earlier["centres"], sample.points[start.novel]])
            votes = membership(nearest(sample.points, centres), len(centres)) @ membership(start.labels).T
            used = votes.sum(axis=1) > 0
            labels = votes.argmax(axis=1)[used]
            if len(np.unique(labels)) == self.k:
                return {"centres": centres[used], "labels": compact(labels)}
        return {"centres": sample.points, "labels": start.labels}


class SmoothedKMeans(Clusterer):
    """k-means after each vector has been drawn towards its neighbours. The default method."""

    def _learn(self, sample: Sample, vectors: DataFrame | None) -> Arrays:
        places = sample.neighbourhood.places
        labels = settle(places, kmeans(places, self.k, self.seed, self._starts(places)))
        return sample.neighbourhood.space | {"centres": centres_of(places, labels)}

    def _resume(self, sample: Sample, vectors: DataFrame | None, start: Start) -> Arrays:
        if start.earlier and start.steady:
            return start.earlier
        space = sample.neighbourhood.space_holding(start.labels, start.known | start.novel)
        places = smooth(sample.points, space)
        return space | {"centres": centres_of(places, settle(places, start.labels))}


def _finished(centres: np.ndarray, vectors: DataFrame | None) -> Arrays:
    return {"centres": centres if vectors is None else refine(vectors, centres)[0]}
