"""Vectors kept from run to run: a Delta table for each encoder, keyed by the text's SHA-256."""

from dataclasses import dataclass, replace
from math import ceil

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import OutputError
from sortyard.runtime.columns import col
from sortyard.runtime.delta import DeltaTable, write_delta
from sortyard.runtime.faults import refuse
from sortyard.runtime.files import Location
from sortyard.runtime.frames import held, local_frame
from sortyard.runtime.progress import step
from sortyard.runtime.transaction import Transaction
from sortyard.text.encoders.stage import Encoder
from sortyard.text.vectors import EMBEDDING

_KEY = "_sortyard_text_hash"
_SCHEMA = "text_hash string, embedding array<float>"
_CHARACTERS_IN_TASK = 2_000_000
_TASKS_IN_COMMIT = 20  # for each core; an interrupted run loses no more than one commit's work


@dataclass(frozen=True)
class Lookup:
    """A table with `EMBEDDING`, and how many of its distinct texts were new and how many known."""

    frame: DataFrame
    embedded: int
    cached: int


def embed_with_cache(frame: DataFrame, encoder: Encoder, folder: Location) -> Lookup:
    """Do what `encoder.transform` does, paying only for texts that the cache lacks."""
    location = folder / encoder.space
    key = F.when(F.trim(col(encoder.text)) != "", F.sha2(col(encoder.text), 256))
    keyed = frame.withColumn(_KEY, key)
    known = _read(location).select(_KEY, F.lit(True).alias("known"))
    # A known text is counted by its key alone: only the new ones are shuffled and kept.
    marked = keyed.select(_KEY, col(encoder.text).alias("text")).dropna().join(known, _KEY, "left")
    with held(
        marked.select(_KEY, F.when(F.isnull("known"), F.col("text")).alias("text")).distinct()
    ) as texts:
        distinct, missing, characters = texts.agg(
            F.count("*"), F.count("text"), F.sum(F.length("text"))
        ).collect()[0]
        if missing:
            with step(f"Embedding {missing:,} texts"):
                _add(texts.dropna(), characters, replace(encoder, text="text"), location)
    # Two runs at once may both have added a text.
    vectors = _read(location).dropDuplicates([_KEY]).withColumn("_sortyard_found", F.lit(True))
    joined = keyed.join(vectors, _KEY, "left").select(*map(col, frame.columns), _checked().alias(EMBEDDING))
    return Lookup(joined, missing, distinct - missing)


def _checked() -> Column:
    lost = F.col(_KEY).isNotNull() & F.col("_sortyard_found").isNull()
    message = "The input or the cache of vectors changed during the run. Run again."
    return F.when(lost, refuse(F.lit(message))).otherwise(F.col(EMBEDDING))


def _create(location: Location) -> None:
    """Start the table empty, so that runs at the same time can all append to it."""
    try:
        write_delta(local_frame([], _SCHEMA), location, "vector cache")
    except OutputError:
        if not DeltaTable.at(location):
            raise


def _read(location: Location) -> DataFrame:
    table = DeltaTable.at(location)
    rows = table.read() if table else local_frame([], _SCHEMA)
    return rows.select(F.col("text_hash").alias(_KEY), F.col("embedding").alias(EMBEDDING))


def _add(texts: DataFrame, characters: int, encoder: Encoder, location: Location) -> None:
    """Embed in tasks of even size, however the input is partitioned."""
    if not DeltaTable.at(location):
        _create(location)
    cores = texts.sparkSession.sparkContext.defaultParallelism
    waves = ceil(characters / cores / _CHARACTERS_IN_TASK)
    commits = ceil(waves / _TASKS_IN_COMMIT)
    for commit in range(commits):
        share = texts.where(F.pmod(F.xxhash64(_KEY), F.lit(commits)) == commit)
        vectors = encoder.transform(share.repartition(cores * ceil(waves / commits)))
        rows = vectors.select(F.col(_KEY).alias("text_hash"), F.col(EMBEDDING).alias("embedding"))
        Transaction(location).prepare(rows, "Append").commit()
