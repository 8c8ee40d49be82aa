"""The linear learner's fitted stage."""

from collections.abc import Callable
from dataclasses import field

import pyarrow as pa
from pyspark.ml import Model
from pyspark.sql import DataFrame

from sortyard.learners.calibration import Calibration
from sortyard.learners.candidates import SCHEMA, Candidates
from sortyard.learners.linear.kernel import Scorer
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
        place = frame.columns.index(column)
        return self._append(frame, lambda score, batch: score(batch.column(place)))

    def _append(self, frame: DataFrame, find: Callable[[Scorer, pa.RecordBatch], Candidates]) -> DataFrame:
        """Each worker gets the weights once."""
        if "_shared" not in vars(self):
            self._shared = frame.sparkSession.sparkContext.broadcast(self.arrays)
        shared, classes = self._shared, self.classes

        def start() -> BatchFunction:
            if "scorer" not in vars(shared):  # a worker keeps its broadcasts from task to task
                vars(shared)["scorer"] = Scorer(shared.value, classes)
            score, calibrate = vars(shared)["scorer"], Calibration.among(shared.value)
            return lambda batch: (
                calibrate(find(score, batch)) if calibrate else find(score, batch)
            ).to_arrow()

        return append_columns(frame, SCHEMA, start)
