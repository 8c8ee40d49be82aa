"""Align each document with its candidates, and sum up what it reuses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from math import ceil
from operator import itemgetter
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sortyard.reuse.alignment import Document, Passage, covered, without_repeats
from sortyard.reuse.boilerplate import Common
from sortyard.reuse.candidates import Candidates
from sortyard.reuse.documents import has_role, rank
from sortyard.reuse.meeting import QUERY, SOURCE
from sortyard.reuse.stock import Stock, sampled_stock
from sortyard.runtime.workers import settle

Row = dict[str, Any]
_PASSAGE = {"source": pa.int64(), "source_id": pa.string()} | dict.fromkeys(Passage._fields, pa.int32())
FINDINGS = pa.schema(
    {
        "key": pa.int64(),
        "id": pa.string(),
        "status": pa.string(),
        "reused_share": pa.float64(),
        "top_source": pa.string(),
        "passages": pa.list_(pa.struct(_PASSAGE)),
        "boilerplate": pa.float64(),  # the share of its words
        "left_out": pa.list_(pa.string()),  # how its longest stretches of boilerplate begin
        "dated": pa.bool_(),
        "later": pa.list_(pa.string()),  # sources outside the batch that were passed over for their date
    }
)
_CHARACTERS_IN_TASK = 30_000_000
_QUOTED, _QUOTE = 3, 200  # stretches, and characters of each
_DOCUMENT, _MARKS, _PART = range(3)


def findings(candidates: Candidates, everything: DataFrame) -> DataFrame:
    """A row of `FINDINGS` for each document in the role of a query."""
    facts = [*map(F.col, ("id", "roles", "digest", "length")), rank().alias("rank")]
    facts.append(F.unix_micros("date").alias("date"))
    queries = everything.where(has_role(QUERY)).select("key", *facts, "entry", "status", "text")
    marks = candidates.found.where(F.size("places") > 0).select("key", *Common._fields)
    sources = everything.where(has_role(SOURCE)).select(F.col("key").alias("source"), *facts, "since", "text")
    parts = candidates.found.where(F.col("source").isNotNull()).select("key", "source", "start", "end")
    parts = parts.join(sources, "source").withColumn("text", F.expr("substr(text, start + 1, `end` - start)"))
    rows = queries.withColumn("kind", F.lit(_DOCUMENT))
    for kind, more in ((_MARKS, marks), (_PART, parts)):
        rows = rows.unionByName(more.withColumn("kind", F.lit(kind)), allowMissingColumns=True)
    cores = rows.sparkSession.sparkContext.defaultParallelism
    tasks = max(cores, ceil(candidates.characters / _CHARACTERS_IN_TASK))
    ordered = rows.repartition(tasks, "key").sortWithinPartitions("key", "kind")
    stock = sampled_stock(everything.where(has_role(SOURCE)), candidates.sources)
    return ordered.mapInArrow(partial(_align, stock), from_arrow_schema(FINDINGS))


def _align(stock: Stock, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows = (row for batch in batches for row in batch.to_pylist())
    groups = (group for _, group in groupby(rows, itemgetter("key")))
    found = (_finding(first, group, stock) for group in groups if (first := next(group))["kind"] == _DOCUMENT)
    while some := list(islice(found, 256)):
        yield pa.RecordBatch.from_pylist(some, FINDINGS)
    settle()


def _finding(query: Row, rows: Iterator[Row], stock: Stock) -> Row:
    document, later = None, []
    passages: dict[tuple[int, str, int], list[Passage]] = defaultdict(list)
    for row in rows:
        if row["kind"] == _MARKS:
            document = Document(query["text"], stock, Common(*(row[name] for name in Common._fields)))
            continue
        dated = row["date"] is not None and query["date"] is not None and row["date"] != query["date"]
        too_late = row["date"] > query["date"] if dated else _filed_later(row, query)
        if too_late and (not dated or row["roles"] & QUERY):
            continue
        if row["digest"] == query["digest"]:
            found = [Passage(0, query["length"], 0, row["length"])]
        else:
            document = document or Document(query["text"], stock, Common())
            found = document.passages(row["text"], row["start"])
        if found and too_late:
            later.append(row["id"])
        elif found:
            passages[row["rank"], row["id"], row["source"]] += found
    kept = {source: without_repeats(passages[source]) for source in sorted(passages)}
    share = covered(each for some in kept.values() for each in some) / max(query["length"], 1)
    longest = sorted(document.boilerplate, key=len)[-_QUOTED:] if document else []
    return {
        **{name: query[name] for name in ("key", "id", "status")},
        "reused_share": min(share, 1) if query["status"] == "ok" else None,
        "top_source": max(kept, key=lambda source: covered(kept[source]))[1] if kept else None,
        "passages": [
            {"source": key, "source_id": name, **each._asdict()}
            for (_, name, key), some in kept.items()
            for each in some
        ],
        "boilerplate": document.boilerplate_share if document else 0.0,
        "left_out": sorted({" ".join(each.split())[:_QUOTE] for each in longest}),
        "dated": query["date"] is not None,
        "later": later,
    }


def _filed_later(source: Row, query: Row) -> bool:
    """Whether an index took in the source's first version after the query's latest."""
    return query["entry"] is not None and bool(source["since"] > query["entry"])
