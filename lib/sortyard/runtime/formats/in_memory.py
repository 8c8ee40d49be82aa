"""Hand Spark a table that is on the driver."""

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from sortyard.runtime.session import configured

WIDE = 100
_KEPT_IN_PLAN = "spark.sql.execution.arrow.localRelationThreshold"


def as_frame(table: pd.DataFrame, schema: StructType | None = None) -> DataFrame:
    """Spark computes on a small table while it plans, at a cost that grows with the square of its width."""
    spark = SparkSession.active()
    with configured(_KEPT_IN_PLAN, "0" if table.shape[1] > WIDE else str(spark.conf.get(_KEPT_IN_PLAN))):
        return spark.createDataFrame(table, schema)
