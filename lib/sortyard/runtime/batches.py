"""Run NumPy code over a DataFrame's Arrow batches."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from sortyard.runtime.session import configured
from sortyard.runtime.workers import settle

BatchFunction = Callable[[pa.RecordBatch], list[pa.Array]]
BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"
BATCH_BYTES = 4 << 20


def sized_batches(row_bytes: float) -> AbstractContextManager[None]:
    """Spark counts a batch in rows. Short rows go faster in large batches; long ones fit only in small."""
    return configured(BATCH_ROWS, str(min(50_000, max(100, int(BATCH_BYTES / row_bytes)))))


def append_columns(frame: DataFrame, schema: StructType, start: Callable[[], BatchFunction]) -> DataFrame:
    """Add columns to every row. Each task calls `start` once, and what it gives on every batch."""
    names = [*frame.columns, *schema.names]
    places = [f"c{at}" for at in range(len(names))]  # mapInArrow stumbles on dots in names
    numbered = frame.toDF(*places[: len(frame.columns)])
    whole = StructType([*numbered.schema.fields])
    for place, added in zip(places[len(frame.columns) :], schema.fields, strict=True):
        whole.add(place, added.dataType)

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        compute = start()
        for batch in batches:
            yield pa.RecordBatch.from_arrays([*batch.columns, *compute(batch)], places)
        settle()

    return numbered.mapInArrow(run, whole).toDF(*names)
