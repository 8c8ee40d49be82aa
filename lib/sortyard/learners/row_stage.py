"""The base of the stages that compute columns from `Rows`, on the workers."""

from abc import abstractmethod

import pyarrow as pa
from pyspark.ml import Model
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from sortyard.learners.rows import Rows, places_in, rows_in
from sortyard.learners.sharing import on_workers
from sortyard.runtime.batches import BatchFunction, append_columns
from sortyard.runtime.stages import Stage


class RowStage(Stage, Model):
    """Each worker keeps one copy of the stage, so a `cached_property` is worked out once there."""

    @abstractmethod
    def _compute(self, rows: Rows) -> list[pa.Array]: ...

    def _append(self, frame: DataFrame, schema: StructType) -> DataFrame:
        stage, places = on_workers(self, frame, type(self)), places_in(frame)

        def start() -> BatchFunction:
            return lambda batch: stage()._compute(rows_in(batch, places))

        return append_columns(frame, schema, start)
