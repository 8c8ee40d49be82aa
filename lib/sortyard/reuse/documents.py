"""The narrow table of documents that the search works on, with their fingerprints."""

from contextlib import AbstractContextManager, ExitStack

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, LongType, StringType, StructType

from sortyard.reuse.prints import prints_of
from sortyard.reuse.words import words_of
from sortyard.runtime.batches import BATCH_ROWS, BatchFunction, append_columns
from sortyard.runtime.columns import col
from sortyard.runtime.session import configured
from sortyard.runtime.workers import settle

LONGEST = 4_000_000
"""In code points; a fingerprint has 22 bits for its place."""
FEWEST_WORDS = 10
STATUSES = ("ok", "empty", "too_short", "too_long")
_READ = StructType().add("status", StringType()).add("digest", LongType()).add("prints", BinaryType())
_BATCH_BYTES = 32 << 20
_COMPRESSED = "spark.sql.inMemoryColumnarStorage.compressed"  # costs time, and shrinks no text or hash
_UNDATED = 1 << 62


def documents(frame: DataFrame, key: str, text: str, date: Column, roles: int) -> DataFrame:
    """A user's rows under fixed names. `key` stands for an id with its text.

    `since` and `entry` are the entries of an index that first and last filed the id; null outside one.
    """
    name, whole = col(key).cast("string"), col(text).cast("string")
    length = F.coalesce(F.length(whole), F.lit(0))
    return frame.select(
        name.alias("id"),
        F.xxhash64(name, whole).alias("key"),
        date.cast("timestamp").alias("date"),
        *(F.lit(None).cast("int").alias(each) for each in ("since", "entry")),
        F.lit(roles).alias("roles"),
        length.alias("length"),
        F.when(length <= LONGEST, F.decode(whole.cast("binary"), "UTF-8")).alias("text"),  # mends bad bytes
    )


def fingerprinted(rows: DataFrame) -> DataFrame:
    """Add `status`, `digest` and `prints`."""
    cores = rows.sparkSession.sparkContext.defaultParallelism
    spread = rows if rows.rdd.getNumPartitions() >= cores else rows.repartition(cores, "key")
    length, text = (rows.columns.index(name) for name in ("length", "text"))

    def read(batch: pa.RecordBatch) -> list[pa.Array]:
        found = map(_read, batch[text].to_pylist(), batch[length].to_pylist())
        statuses, digests, prints = zip(*found, strict=True)
        return [pa.array(statuses), pa.array(digests, pa.int64()), pa.array(prints, pa.binary())]

    def start() -> BatchFunction:
        settle()
        return read

    return append_columns(spread, _READ, start)


def _read(text: str | None, length: int) -> tuple[str, int | None, bytes]:
    if length > LONGEST:
        return "too_long", None, b""
    words = words_of(text or "")
    if len(words.hashes) < FEWEST_WORDS:
        return "too_short" if len(words.hashes) else "empty", None, b""
    prints, digest = prints_of(words)
    return "ok", digest, prints.tobytes()


def has_role(role: int) -> Column:
    return F.col("roles").bitwiseAND(role) != 0


def rank() -> Column:
    """Low for the earliest: by date, and after all those with one, by filing."""
    return F.coalesce(F.unix_micros("date"), F.coalesce(F.col("since"), F.lit(0)) + F.lit(_UNDATED))


def whole_texts(row_bytes: float) -> AbstractContextManager[object]:
    """Spark counts its batches in rows, and thousands of theses do not fit in one."""
    with ExitStack() as stack:
        stack.enter_context(configured(_COMPRESSED, "false"))
        for setting in (BATCH_ROWS, "spark.sql.parquet.columnarReaderBatchSize"):
            stack.enter_context(configured(setting, str(min(512, max(4, int(_BATCH_BYTES / row_bytes))))))
        return stack.pop_all()
