"""A trained network as a stage."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
from pyspark.ml import Model, Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.learners.fitted import PROBABILITIES
from sortyard.learners.networks.extra import require
from sortyard.learners.networks.job import INPUT
from sortyard.learners.sharing import on_workers
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.vectors import EMBEDDING, vector_column


class VectorInput(Stage, Transformer):
    """Add `INPUT`: `EMBEDDING`, or zeros for a text that has none."""

    width: int = 1

    def _transform(self, frame: DataFrame) -> DataFrame:
        zeros = F.array_repeat(F.lit(0).cast("float"), self.width)
        return frame.withColumn(INPUT, F.coalesce(EMBEDDING, zeros)).drop(EMBEDDING)


class Network(Stage, Model):
    """Replace `INPUT` by `PROBABILITIES`. `arrays` holds the weights of `layers.KINDS[kind]`."""

    extra: ClassVar = "neural"  # for the requirements that are saved with a model

    kind: str = "cnn"
    classes: int = 2
    shape: dict[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, frame: DataFrame) -> DataFrame:
        require(self.kind)
        scorer = on_workers(self, frame, _scorer)

        def compute(inputs: list[np.ndarray]) -> list[np.ndarray]:
            return list(scorer()(inputs))

        return frame.withColumn(PROBABILITIES, vector_column(compute, INPUT)).drop(INPUT)


def _scorer(kind: str, classes: int, shape: dict[str, Any], arrays: Arrays) -> Any:
    from sortyard.learners.networks.scoring import Scorer

    return Scorer(kind, classes, shape, arrays)
