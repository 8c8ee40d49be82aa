"""Make a DataFrame of rows that are on the driver, and keep one that is needed twice."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

SMALL_BYTES = 1_000_000  # one task is enough for so much


def local_frame(rows: Iterable[Mapping[str, Any]], schema: StructType | str) -> DataFrame:
    """A frame that needs no Python worker. A column that a row does not name is null."""
    spark, lines = SparkSession.active(), [json.dumps(row) for row in rows]
    texts = spark.createDataFrame(pd.DataFrame({"line": lines or ["{}"]}), "line string")
    frame = texts.select(F.from_json("line", schema).alias("row")).select("row.*")
    return frame if lines else frame.limit(0)


@contextmanager
def held(frame: DataFrame) -> Iterator[DataFrame]:
    """Keep a frame's rows, on disk if need be, for the length of a block."""
    kept = frame.select("*").cache()  # a plan of its own, so that a caller's cached frame stays cached
    try:
        yield kept
    finally:
        kept.unpersist()


def compact(frame: DataFrame) -> DataFrame:
    """A small table in one partition, where grouping and sorting need no shuffle."""
    size = frame._jdf.queryExecution().optimizedPlan().stats().sizeInBytes()
    return frame.coalesce(1) if int(str(size)) < SMALL_BYTES else frame
