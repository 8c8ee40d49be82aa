"""Count over every row. A wide table's cells go through Spark as one long column."""

import datetime
from collections.abc import Iterator
from typing import Any

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sortyard.describing.plan import Plan

MOST_CLASSES, _COMMONEST = 1_000, 5


def column_facts(rows: DataFrame, plan: Plan) -> list[dict[str, Any]]:
    """For each column: its role, missing and distinct values, and what suits its role."""
    facts: dict[str, dict[str, Any]] = {
        name: {"name": name, "role": role} for name, role in plan.roles.items()
    }
    for name, found in (*_cells(rows, plan), *_numbers(rows, plan), *_commonest(rows, plan)):
        facts[name] |= found
    for name, reason in plan.left_out.items():
        facts[name]["reason"] = reason
    return list(facts.values())


def class_counts(rows: DataFrame) -> tuple[dict[str, int], dict[str, int]]:
    """The largest classes' sizes, and figures on all classes."""
    counts, size = rows.groupBy("class").count().dropna(), F.col("count")
    figures = {"classes": F.count(size), "labelled": F.sum(size), "small_classes": F.count_if(size < 5)}
    largest = counts.orderBy(size.desc(), "class").take(MOST_CLASSES)
    found = counts.agg(*map(Column.alias, figures.values(), figures)).collect()[0].asDict()
    return dict(largest), {name: figure or 0 for name, figure in found.items()}


def _cells(rows: DataFrame, plan: Plan) -> Iterator[tuple[str, dict[str, Any]]]:
    names, length, count = list(plan.roles), F.col("length"), F.col("count")
    cells = rows.select(F.posexplode("cells"))
    values = cells.groupBy("pos", F.xxhash64("col"), F.length("col").alias("length")).count()
    found = values.groupBy("pos").agg(
        F.sum(F.when(length.isNull(), count).otherwise(0)).alias("missing"),
        F.count(length).alias("distinct"),
        F.min(length).alias("shortest"),
        (F.sum(length * count) / F.sum(F.when(length > 0, count))).alias("mean_length"),
        F.max(length).alias("longest"),
    )
    for row in found.collect():
        facts = row.asDict()
        name = names[facts.pop("pos")]
        yield (
            name,
            facts if plan.roles[name] == "text" else {key: facts[key] for key in ("missing", "distinct")},
        )


def _numbers(rows: DataFrame, plan: Plan) -> Iterator[tuple[str, dict[str, Any]]]:
    if not (names := plan.measured.inputs):
        return
    value = F.nanvl(F.col("col"), F.lit(None))
    figures = {"missing": F.count_if(value.isNull()), "least": F.min(value), "mean": F.avg(value)}
    figures |= {"greatest": F.max(value), "deviation": F.stddev(value)}
    cells = rows.select(F.posexplode("numbers"))
    for row in cells.groupBy("pos").agg(*map(Column.alias, figures.values(), figures)).collect():
        facts = {
            key: figure if figure is None or abs(figure) < 1e308 else None
            for key, figure in row.asDict().items()
        }
        name = names[row.pos]
        if plan.roles[name] == "date":
            facts |= {key: as_day(facts[key]) for key in ("least", "mean", "greatest")}
        yield name, {key: facts[key] for key in figures}


def as_day(days: float | None) -> str | None:
    """A date that was read as days since 1970, in this machine's zone."""
    return None if days is None else datetime.date.fromtimestamp(round(days * 86_400)).isoformat()


def _commonest(rows: DataFrame, plan: Plan) -> Iterator[tuple[str, dict[str, Any]]]:
    if not (places := plan.places("category")):
        return
    wanted = F.expr(f"pos in ({', '.join(map(str, places))})")
    cells = rows.select(F.posexplode("cells")).where(wanted).dropna()
    counts = cells.groupBy("pos", F.substring("col", 1, 200).alias("value")).count()
    names = list(plan.roles)
    for place, values in commonest(counts, "pos", _COMMONEST).items():
        yield names[place], {"commonest": values}


def commonest(counts: DataFrame, group: str, most: int) -> dict[Any, dict[str, int]]:
    """From the `count` of each `value`: each group's first few, with ties in order of spelling."""
    rank = F.row_number().over(Window.partitionBy(group).orderBy(F.desc("count"), "value"))
    found: dict[Any, dict[str, int]] = {}
    for row in sorted(
        counts.withColumn("rank", rank).where(f"rank <= {most}").collect(), key=lambda r: r.rank
    ):
        found.setdefault(row[group], {})[row.value] = row["count"]
    return found
