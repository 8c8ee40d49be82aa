"""Labelled rows as every classifier learns from them: each distinct text once, with its fold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.learners.candidates import LONGEST_TEXT
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.frames import held
from sortyard.text.inputs import fingerprint, joined

FOLDS = 5
MOST_CLASSES = 5_000
MOST_BYTES = 500_000_000
SMALL_TEXTS, SMALL_BYTES = 100_000, 20_000_000


def label_text(frame: DataFrame, label: str) -> Column:
    """A label as text without outer spaces; null where there is none."""
    (name,) = find_columns(frame, [label])
    kind = dict(frame.dtypes)[name]
    if kind.startswith(("array", "map", "struct", "binary", "vector")):
        raise InputError(f"The label {name!r} is of type {kind}.", "Give one label for each row.")
    text = F.regexp_replace(col(name).cast("string"), r"^[\s\h]+|[\s\h]+$", "")
    return F.when(~text.isin("", "NaN" if kind in ("float", "double") else ""), text)


@dataclass(frozen=True)
class Examples:
    """`frame` has `text`, `key` (its fingerprint), `label` (a place in `classes`), `share` and `draw`.

    Texts that fold to the same words are one text. It counts once, in shares among the labels that it
    was given, and its `draw`, uniform in [0, 1), decides its fold and its place in any order.
    """

    frame: DataFrame
    classes: list[str]
    sizes: list[float]
    size_in_bytes: int
    rows: int
    rows_left_out: dict[str, int]
    label: str
    label_type: str

    @classmethod
    @contextmanager
    def of(cls, frame: DataFrame, inputs: list[str], label: str, seed: int) -> Iterator["Examples"]:
        """The examples stay cached while the block lasts."""
        (label,) = find_columns(frame, [label])
        text = joined(frame, inputs)
        short = F.when(F.octet_length(text) <= LONGEST_TEXT, text)
        rows = frame.select(short.alias("text"), label_text(frame, label).alias("name"))
        same_text = Window.partitionBy("key")
        distinct = (
            rows.groupBy(fingerprint(F.col("text")).alias("key"), "name")
            .agg(F.min("text").alias("text"), F.count("*").alias("rows"))
            .withColumn("labelled", F.sum(F.when(F.col("name").isNotNull(), F.col("rows"))).over(same_text))
            .withColumn("share", F.col("rows") / F.col("labelled"))
        )
        with held(distinct) as kept:
            yield cls._count(kept, label, dict(frame.dtypes)[label], seed)

    @classmethod
    def _count(cls, distinct: DataFrame, label: str, label_type: str, seed: int) -> "Examples":
        usable = F.col("key") != 0
        totals = distinct.groupBy(F.when(usable, F.col("name")).alias("name"), usable.alias("usable")).agg(
            F.sum("rows").alias("rows"),
            F.round(F.sum("share"), 6).alias("size"),
            F.sum(F.octet_length("text")).alias("bytes"),
        )
        found = totals.limit(MOST_CLASSES + 3).collect()
        classes = sorted((row for row in found if row.name is not None), key=lambda row: row.name)
        names, sizes = [row.name for row in classes], [row.size for row in classes]
        size_in_bytes = sum(row.bytes for row in classes)
        _check(label, names, sizes, size_in_bytes)
        numbers = distinct.sparkSession.createDataFrame(pd.DataFrame({"name": names}).reset_index())
        draw = F.shiftrightunsigned(F.xxhash64("key", F.lit(seed)), 11) / 2**53
        examples = (
            distinct.where(usable)
            .join(F.broadcast(numbers), "name", "inner")
            .select("text", "key", F.col("index").cast("int").alias("label"), "share", draw.alias("draw"))
        )
        left_out = {"no label" if r.usable else "no usable text": r.rows for r in found if r.name is None}
        rows = sum(row.rows for row in classes)
        return cls(examples, names, sizes, size_in_bytes, rows, left_out, label, label_type)

    @property
    def is_small(self) -> bool:
        """Whether `sample` is all there is."""
        return sum(self.sizes) <= SMALL_TEXTS and self.size_in_bytes <= SMALL_BYTES

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The rows with the lowest draws, in that order, in five folds. Its size is bounded."""
        bounds = (1 / FOLDS, SMALL_TEXTS / 2 / sum(self.sizes), SMALL_BYTES / self.size_in_bytes)
        rows = self.frame.where(F.col("draw") < (1 if self.is_small else min(bounds))).toPandas()
        rows = rows.sort_values(["draw", "label"], ignore_index=True)
        order = rows.draw.rank(method="dense").astype(int) - 1
        return rows.assign(fold=order * FOLDS // (order.max() + 1))

    def splits(self, frame: DataFrame) -> list[tuple[DataFrame, DataFrame]]:
        """Split a frame with `draw` into rows to learn from and rows held out, which make up `sample`."""
        parts = [rows for _, rows in self.sample.groupby("fold")] if self.is_small else [self.sample]
        bounds = [F.col("draw").between(float(rows.draw.min()), float(rows.draw.max())) for rows in parts]
        return [(frame.where(~inside), frame.where(inside)) for inside in bounds]


def _check(label: str, names: list[str], sizes: list[float], size_in_bytes: int) -> None:
    if not names:
        raise InputError(f"No row has both a text and a label in {label!r}.", "Check --text and --label.")
    if len(names) == 1:
        raise InputError(f"{label!r} has one class only, {listing(names)}.", "Give examples of two or more.")
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"{label!r} has more than {MOST_CLASSES:,} classes.", "Check --label, or merge some."
        )
    if len(names) > 50 and sum(sizes) < 1.5 * len(names):
        raise InputError(
            f"Nearly every text has a {label!r} of its own, as with an id or a price.",
            "Name a column of classes with --label.",
        )
    if sum(sizes) < 1.5:
        raise InputError("All rows have the same text.", "Name other columns with --text.")
    if size_in_bytes > MOST_BYTES:
        raise InputError(f"There is over {MOST_BYTES // 10**6} MB of distinct text.", "Train on a sample.")
