"""Fit MLlib's and XGBoost's estimators on a frame, with the same features as in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml import Transformer
from pyspark.ml.classification import LinearSVC
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructType
from scipy import sparse
from sklearn import svm

from sortyard.learners.features import Features
from sortyard.learners.fitted import PROBABILITIES, Fitted
from sortyard.learners.local import Fit
from sortyard.learners.predictor import FeatureStage, Predictor
from sortyard.learners.rows import Rows
from sortyard.learners.table import Shape
from sortyard.runtime.columns import constant
from sortyard.runtime.frames import held
from sortyard.runtime.stages import Stage

FEATURES, OUTPUT = "_sortyard_features", "_sortyard_output"
ROWS_PER_TASK = 50_000


class Vectoriser(FeatureStage):
    """Adds `FEATURES`, as MLlib's sparse vectors."""

    def _transform(self, frame: DataFrame) -> DataFrame:
        return self._append(frame, StructType().add(FEATURES, VectorUDT()))

    def _compute(self, rows: Rows) -> list[pa.Array]:
        matrix = sparse.csr_matrix(self.features(rows), dtype=float).sorted_indices()
        ends = matrix.indptr.astype(np.int32)
        parts = [
            pa.array(np.zeros(len(rows), np.int8)),
            pa.array(np.full(len(rows), matrix.shape[1], np.int32)),
            pa.ListArray.from_arrays(ends, matrix.indices.astype(np.int32)),
            pa.ListArray.from_arrays(ends, matrix.data),
        ]
        kind = to_arrow_type(VectorUDT.sqlType())
        return [
            pa.StructArray.from_arrays(
                [p.cast(f.type) for p, f in zip(parts, kind, strict=True)], fields=kind
            )
        ]


class Outputs(Stage, Transformer):
    """Turns MLlib's `OUTPUT`, for the classes that were `present`, into `PROBABILITIES`."""

    classes: int = 0
    present: list[int] = field(default_factory=list)

    def _transform(self, frame: DataFrame) -> DataFrame:
        chances = vector_to_array(F.col(OUTPUT), "float32") if self.classes else F.array(OUTPUT)
        if len(self.present) < self.classes:
            places = _places(self.present, self.classes)
            chances = F.transform(places, lambda at: F.coalesce(F.get(chances, at), F.lit(0).cast("float")))
        return frame.withColumn(PROBABILITIES, chances).drop(OUTPUT, FEATURES)


def fit_distributed(
    estimator: Any, shape: Shape, features: Features, frame: DataFrame, present: list[int], classes: int
) -> Fitted:
    """`shape.classes` counts those `present`, which the estimator numbers from 0."""
    vectoriser, chosen = Vectoriser.with_features(features), {"features": shape.width}
    if len(present) < classes:
        frame = frame.withColumn("label", F.get(_places(present, classes), "label"))
    with in_order(vectoriser.transform(frame), FEATURES) as rows:
        if hasattr(estimator, "fit_frame"):
            estimator.random_state = shape.method.seed
            local = estimator.fit_frame(rows, FEATURES, shape.sparse)
            return Fitted([Predictor.of(Fit(features, local, present, classes))], chosen)
        names = {"featuresCol": FEATURES, "weightCol": "share", "seed": shape.method.seed}
        names |= {
            "probabilityCol": OUTPUT,
            "rawPredictionCol": "",
            "predictionCol": "" if classes else OUTPUT,
        }
        estimator.setParams(**{name: value for name, value in names.items() if estimator.hasParam(name)})
        if isinstance(estimator, LinearSVC):
            local = _one_against_the_rest(estimator, rows, shape.classes)
            return Fitted([Predictor.of(Fit(features, local, present, classes))], chosen)
        model = estimator.fit(with_classes(rows, shape.classes) if classes else rows)
    return Fitted([vectoriser, model, Outputs(classes=classes, present=present)], chosen)


@contextmanager
def in_order(frame: DataFrame, column: str) -> Iterator[DataFrame]:
    """Hold the rows in partitions that depend on nothing but the rows, so that a fit can be repeated."""
    with held(frame.select(column, "label", "share", "draw", "row")) as rows:
        tasks = 1 + rows.count() // ROWS_PER_TASK
        with held(rows.repartition(tasks, "draw").sortWithinPartitions("draw", "label", "row")) as ordered:
            ordered.count()
            rows.unpersist()
            yield ordered


def with_classes(frame: DataFrame, classes: int) -> DataFrame:
    return frame.withMetadata("label", {"ml_attr": {"type": "nominal", "num_vals": classes}})


def _places(present: list[int], classes: int) -> Any:
    places = {label: str(at) for at, label in enumerate(present)}
    return constant([places.get(label) for label in range(classes)]).cast("array<int>")


def _one_against_the_rest(estimator: LinearSVC, rows: DataFrame, classes: int) -> svm.LinearSVC:
    """MLlib's `OneVsRest` scores by a Python call for each row and class, so the weights are taken out."""
    estimator.setRawPredictionCol(OUTPUT)
    sides = [F.col("label") == label for label in range(classes == 2, classes)]
    models = [estimator.fit(rows.withColumn("label", side.cast("double"))) for side in sides]
    local = svm.LinearSVC()
    local.coef_ = np.array([model.coefficients.toArray() for model in models])
    local.intercept_ = np.array([model.intercept for model in models])
    return local
