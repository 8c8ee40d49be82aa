"""The linear learner's fitted stage."""

from dataclasses import field

from pyspark.ml import Model
from pyspark.sql import DataFrame

from sortyard.learners.candidates import SCHEMA
from sortyard.learners.linear.kernel import calibrated_scorer
from sortyard.learners.sharing import on_workers
from sortyard.runtime.batches import BatchFunction, append_columns
from sortyard.runtime.columns import find_columns
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.inputs import TEXT, joined


class LinearModel(Stage, Model):
    """Adds the candidates' columns. `arrays` holds the weights and, once it is fitted, the calibration."""

    inputs: list[str] = field(default_factory=list)
    classes: int = 1
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, frame: DataFrame) -> DataFrame:
        first, *others = find_columns(frame, self.inputs)
        if others or dict(frame.dtypes)[first] != "string":
            return self._score(frame.withColumn(TEXT, joined(frame, self.inputs)), TEXT).drop(TEXT)
        return self._score(frame, first)

    def _score(self, frame: DataFrame, column: str) -> DataFrame:
        place, built = frame.columns.index(column), on_workers(self, frame, calibrated_scorer)

        def start() -> BatchFunction:
            return lambda batch: built()(batch.column(place)).to_arrow()

        return append_columns(frame, SCHEMA, start)
