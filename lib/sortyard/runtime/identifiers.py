"""Check the column that tells a table's rows apart."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col


def require_unique(frame: DataFrame, column: str) -> None:
    """Refuse a table in which an id is missing or repeated."""
    counts = frame.groupBy(col(column).alias("id")).count()
    faulty = counts.where(F.col("id").isNull() | (F.col("count") > 1)).orderBy("id").limit(5).collect()
    if faulty and faulty[0]["id"] is None:
        raise InputError(f"{faulty[0]['count']:,} row(s) have no id in {column!r}.", "Give every row one.")
    if faulty:
        raise InputError(
            f"Ids are repeated in {column!r}, such as {listing(row['id'] for row in faulty)}.",
            "Remove the repeats, or name another column with --id.",
        )
