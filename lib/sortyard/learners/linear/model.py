"""The linear learner's fitted stage."""

from collections.abc import Callable
from dataclasses import field

from pyspark.ml import Model
from pyspark.sql import DataFrame

from sortyard.learners.candidates import SCHEMA
from sortyard.learners.linear.kernel import Scorer
from sortyard.runtime.batches import BatchFunction, append_columns
from sortyard.runtime.columns import find_columns
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.inputs import TEXT, joined


class LinearModel(Stage, Model):
    """Adds the candidates' columns."""

    inputs: list[str] = field(default_factory=list)
    classes: int = 1
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, frame: DataFrame) -> DataFrame:
        first, *others = find_columns(frame, self.inputs)
        if others or dict(frame.dtypes)[first] != "string":
            return self._score(frame.withColumn(TEXT, joined(frame, self.inputs)), TEXT).drop(TEXT)
        return self._score(frame, first)

    def _score(self, frame: DataFrame, column: str) -> DataFrame:
        scorer, place = self.scorer(frame), frame.columns.index(column)

        def start() -> BatchFunction:
            score = scorer()
            return lambda batch: score(batch.column(place)).to_arrow()

        return append_columns(frame, SCHEMA, start)

    def scorer(self, frame: DataFrame) -> Callable[[], Scorer]:
        """Make scorers on the workers, each of which gets the weights once."""
        if "_shared" not in vars(self):
            self._shared = frame.sparkSession.sparkContext.broadcast(self.arrays)
        shared, classes = self._shared, self.classes
        return lambda: Scorer(shared.value, classes)
