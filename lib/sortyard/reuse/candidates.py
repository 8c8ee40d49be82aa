"""Find where documents may share text, without comparing every pair."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial, reduce
from math import ceil

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.reuse.buckets import IN_TASK, map_buckets
from sortyard.reuse.documents import has_role, rank
from sortyard.reuse.gathering import GATHERED, gather
from sortyard.reuse.index import Index
from sortyard.reuse.meeting import COPY, MET, QUERY, SCATTERED, SOURCE, meet, scatter, sieve_of
from sortyard.reuse.prints import PRINT
from sortyard.runtime.frames import held
from sortyard.runtime.workers import settle

_PRINTS_IN_BUCKET = 1_000_000
_NEARLY_ALL, _TIMES_COMMON = 0.9, 10
_FILED = ("entry", "documents", "fingerprints")


@dataclass(frozen=True)
class Candidates:
    fresh: DataFrame
    """The documents, with the role `COPY` given to the copies of a document that has many."""
    found: DataFrame
    """Rows of `GATHERED`."""
    characters: int
    sources: int
    """How many, with those of the index."""


def find_candidates(
    fresh: DataFrame,
    common: int,
    cleanup: ExitStack,
    stored: DataFrame | None = None,
    index: Index | None = None,
) -> Candidates:
    """Join fingerprinted documents with each other and with an index's. `cleanup` frees what is kept."""
    context = fresh.sparkSession.sparkContext
    entry, filed, filed_prints = (index.head[fact] if index else 0 for fact in _FILED)
    new = F.col("since").isNull() | (F.col("since") > entry)
    sums = F.sum(F.length("prints")), F.sum("length"), F.count_if(new), F.count_if(new & has_role(SOURCE))
    size, characters, documents, sources = fresh.agg(*sums).collect()[0]
    prints = size // PRINT.itemsize
    prints += min(filed_prints, prints * common)
    most = int(min(_NEARLY_ALL * (filed + documents), _TIMES_COMMON * common))
    buckets = IN_TASK * max(context.defaultParallelism, ceil(prints / _PRINTS_IN_BUCKET / IN_TASK))
    others = []
    if stored is not None:
        sieve = context.broadcast(_sieve(fresh))
        cleanup.callback(sieve.unpersist)
        others.append(_scattered(stored, buckets, sieve))

    def join(rows: DataFrame) -> DataFrame:
        pieces = reduce(DataFrame.union, others, _scattered(rows, buckets))
        met = map_buckets(pieces, buckets, partial(meet, common=common, most=most, buckets=buckets), MET)
        return cleanup.enter_context(held(map_buckets(met, buckets, partial(gather, most=most), GATHERED)))

    # Copies are known only after a join. If there are enough to pass for boilerplate, it is done again.
    found = join(fresh)
    copies, misled = found.agg(F.count_if("copy"), F.count_if(F.col("copy") & F.col("over"))).collect()[0]
    if copies:
        marked = found.where("copy").select("key", F.lit(COPY).alias("copy"))
        roles = F.col("roles").bitwiseOR(F.coalesce("copy", F.lit(0)))
        fresh = fresh.join(marked, "key", "left").withColumn("roles", roles).drop("copy")
    return Candidates(fresh, join(fresh) if misled else found, characters, filed + sources)


def _scattered(documents: DataFrame, buckets: int, sieve: Broadcast[bytes] | None = None) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        bits = np.frombuffer(sieve.value, np.uint8) if sieve else None
        yield from (scatter(batch, buckets, bits) for batch in batches)
        settle()

    return documents.select("key", rank().alias("rank"), "roles", "length", "prints").mapInArrow(
        run, SCATTERED
    )


def _sieve(documents: DataFrame) -> bytes:
    """16 MB that let most of an index's fingerprints stay where they are."""

    def either(first: bytes, second: bytes) -> bytes:
        return (np.frombuffer(first, np.uint8) | np.frombuffer(second, np.uint8)).tobytes()

    prints = documents.where(has_role(QUERY)).select("prints").coalesce(4)
    return reduce(either, (row[0] for row in prints.mapInArrow(sieve_of, "bits binary").collect()))
