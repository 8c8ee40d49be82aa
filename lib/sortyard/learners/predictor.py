"""A fit that was made in memory, as a stage: saved without pickles, and scored on the workers."""

from dataclasses import field
from functools import cached_property
from typing import Any, Self
from zipfile import ZIP_DEFLATED

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DoubleType, FloatType, StructType

from sortyard.learners.features import Features
from sortyard.learners.fitted import PROBABILITIES
from sortyard.learners.local import Fit
from sortyard.learners.row_stage import RowStage
from sortyard.learners.rows import Rows
from sortyard.runtime.stages import Arrays

# What an estimator may hold, beside the types that skops trusts by itself.
TRUSTED = [
    "scipy.sparse._csr.csr_matrix",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "sortyard.learners.adapters.boosting.Boosted",
    "sortyard.learners.adapters.neighbours.Neighbours",
    "sortyard.learners.adapters.subwords.SubwordSvm",
]


class FeatureStage(RowStage):
    """Holds the fields of `Features`."""

    representation: str = ""
    vocabulary: list[str] = field(default_factory=list)
    categories: list[list[str]] = field(default_factory=list)
    arrays: Arrays = field(default_factory=dict)

    @classmethod
    def with_features(cls, features: Features, **more: Any) -> Self:
        names = {name: getattr(features, name) for name in ("representation", "vocabulary", "categories")}
        return cls(**names, arrays=dict(features.arrays), **more)

    @cached_property
    def features(self) -> Features:
        return Features(self.representation, self.vocabulary, self.categories, self.arrays)


class Predictor(FeatureStage):
    """Adds `PROBABILITIES`. `arrays["estimator"]` holds the estimator in skops' format."""

    classes: int = 0
    present: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, fit: Fit) -> Self:
        import skops.io

        stage = cls.with_features(
            fit.features or Features("", [], [], {}), classes=fit.classes, present=fit.present
        )
        saved = skops.io.dumps(fit.estimator, compression=ZIP_DEFLATED, compresslevel=1)
        stage.arrays["estimator"] = np.frombuffer(saved, np.uint8)
        return stage

    @cached_property
    def _restored(self) -> Fit:
        import skops.io

        estimator = skops.io.loads(self.arrays["estimator"].tobytes(), TRUSTED)
        return Fit(
            self.features if "preparation" in self.arrays else None, estimator, self.present, self.classes
        )

    def _transform(self, frame: DataFrame) -> DataFrame:
        kind = ArrayType(FloatType() if self.classes else DoubleType())
        return self._append(frame, StructType().add(PROBABILITIES, kind))

    def _compute(self, rows: Rows) -> list[pa.Array]:
        outputs = self._restored(rows).astype(np.float32 if self.classes else float)
        ends = np.arange(len(rows) + 1, dtype=np.int32) * outputs.shape[1]
        return [pa.ListArray.from_arrays(ends, outputs.ravel())]
