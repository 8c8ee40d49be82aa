"""Fitted clusterings: stages that give each vector the index of its cluster."""

from collections.abc import Callable
from dataclasses import field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pyspark.ml import Model
from pyspark.ml.functions import vector_to_array
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.geometry import nearest
from sortyard.runtime import workers
from sortyard.runtime.columns import col
from sortyard.runtime.stages import Arrays, Stage


def floats(frame: DataFrame, name: str) -> Column:
    """A column of arrays or of MLlib's vectors, as arrays of floats."""
    is_vector = dict(frame.dtypes)[name] == "vector"
    return vector_to_array(col(name), "float32") if is_vector else col(name).cast("array<float>")


def by_batch(compute: Callable[..., np.ndarray], kind: str, vectors: Column, *others: Column) -> Column:
    """Apply a function to each Arrow batch's matrix and other columns. A null vector gives null."""

    def batch(*columns: pd.Series) -> pd.Series:
        present = columns[0].notna()
        results = pd.Series(np.nan, present.index)
        if present.any():
            points = np.stack(columns[0][present].tolist())
            results[present] = compute(points, *(other[present].to_numpy() for other in columns[1:]))
        workers.settle()
        return results

    function: Any = F.pandas_udf(batch, "double")  # type: ignore[call-overload]
    # Spark would otherwise compute it again for each use of the result.
    return function.asNondeterministic()(vectors, *others).cast(kind)


def place(arrays: Arrays, points: np.ndarray) -> np.ndarray:
    """The cluster of each point's closest centre, in the smoothed space if the model has one."""
    if "landmarks" in arrays:
        from sortyard.clustering.neighbours import smooth  # other models spare their workers Numba

        points = smooth(points, arrays)
    closest = nearest(points, arrays["centres"])
    return arrays["labels"][closest] if "labels" in arrays else closest


class CentresModel(Stage, Model):
    """Add the `prediction` column: the cluster of each vector in `features`.

    `arrays` holds `centres`; `labels`, where a cluster has several centres; and a smoothed space, if any.
    """

    features: str = "features"
    prediction: str = "prediction"
    arrays: Arrays = field(default_factory=dict)

    def place(self, points: np.ndarray) -> np.ndarray:
        return place(self.arrays, points)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        clusters = by_batch(partial(place, self.arrays), "int", floats(dataset, self.features))
        return dataset.withColumn(self.prediction, clusters)
