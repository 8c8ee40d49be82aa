"""MLlib's own k-means and bisecting k-means, behind the interface of Sortyard's methods."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from pyspark.ml import PipelineModel, Transformer, clustering
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.estimators import Clusterer, Start
from sortyard.clustering.geometry import compact, nearest
from sortyard.clustering.models import floats
from sortyard.clustering.sample import Sample
from sortyard.errors import SettingsError
from sortyard.runtime.stages import Stage

VECTOR = "_sortyard_mllib_vector"


class AsVector(Stage, Transformer):
    """Add `features` as MLlib's vectors. MLlib fails on a null, so zeros stand in for one."""

    features: str = "features"
    dimensions: int = 1

    def _transform(self, dataset: DataFrame) -> DataFrame:
        zeros = F.array_repeat(F.lit(0).cast("float"), self.dimensions)
        return dataset.withColumn(VECTOR, array_to_vector(F.coalesce(floats(dataset, self.features), zeros)))


class Renumber(Stage, Transformer):
    """Replace each index in a column by the target at that place."""

    column: str = "prediction"
    targets: list[int] = field(default_factory=list)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return dataset.withColumn(self.column, F.lit(self.targets)[F.col(self.column)])


class MLlibKMeans(Clusterer):
    """It cannot start from given centres, so a rerun is fitted anew."""

    method: ClassVar[Any] = clustering.KMeans

    def fit_sample(self, sample: Sample, table: DataFrame | None = None, start: Start | None = None) -> Any:
        sample.check(self.k)
        if self.k < 2:
            raise SettingsError(
                "MLlib needs at least two clusters.", "Raise --k, or use another --algorithm."
            )
        table = sample.frame(self.features) if table is None else table
        converter = AsVector(features=self.features, dimensions=sample.points.shape[1])
        present = table.select(self.features).dropna()
        # MLlib draws its starts by partition, so the rows are laid out by their content alone.
        order = F.xxhash64(floats(present, self.features))
        parts = max(2, present.count() * sample.points.shape[1] // 10_000_000)
        vectors = converter.transform(present.repartition(parts, order).sortWithinPartitions(order))
        learner = self.method(k=self.k, seed=self.seed, featuresCol=VECTOR, predictionCol=self.prediction)
        return PipelineModel([converter, learner.fit(vectors)])

    def labels(self, model: Any, sample: Sample) -> np.ndarray:
        placed = model.transform(sample.frame(self.features))
        return placed.select(self.prediction).toPandas()[self.prediction].to_numpy()

    def pruned(self, model: Any, sample: Sample) -> tuple[Any, np.ndarray]:
        """MLlib's model cannot be edited: a later stage hands such a cluster to the closest other."""
        labels, centres = self.labels(model, sample), np.array(model.stages[-1].clusterCenters())
        targets = nearest(centres, centres[np.unique(labels)])
        targets[labels] = compact(labels)
        renumber = Renumber(column=self.prediction, targets=targets.tolist())
        return PipelineModel([*model.stages, renumber]), targets[labels]


class MLlibBisectingKMeans(MLlibKMeans):
    method: ClassVar[Any] = clustering.BisectingKMeans
