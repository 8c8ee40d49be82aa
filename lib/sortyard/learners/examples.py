"""Labelled rows as every learner gets them, each with its place in a seeded order."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import constant, find_columns
from sortyard.runtime.frames import held
from sortyard.settings.learning import Task
from sortyard.tabular.inputs import CATEGORIES, NUMBERS, Inputs
from sortyard.tabular.labels import blank_labels, label_text, label_value
from sortyard.text.inputs import TEXT, fingerprint
from sortyard.text.limits import LONGEST_TEXT

FOLDS = 5
MOST_CLASSES = 5_000
MOST_BYTES = 500_000_000
SMALL_ROWS, SMALL_BYTES = 100_000, 20_000_000
MOST_OF_A_KEY = 1_000


class Target(NamedTuple):
    """The label's column, and what kind of thing it is."""

    label: str
    task: Task = "classification"


@dataclass(frozen=True)
class Examples:
    """`frame` has `text`, the other columns of `Inputs`, `label`, `share`, `row`, `key` and `draw`.

    `label` is a place in `classes`, or a quantity if there are none. Rows with one `key` stay on one side
    of every split: texts that fold to the same words, and copies of a record. Their `draw`, uniform in
    [0, 1), decides their fold and their place in any order. Where the text is all there is, it counts once,
    in shares among the labels that it was given. In `size_in_bytes`, a cell counts as one.
    """

    frame: DataFrame
    inputs: Inputs
    target: Target
    label_type: str
    classes: list[str]
    sizes: list[float]
    size_in_bytes: int
    rows: int
    rows_left_out: dict[str, int]

    @classmethod
    @contextmanager
    def of(
        cls, frame: DataFrame, inputs: Inputs, target: Target, seed: int, **carried: Column
    ) -> Iterator["Examples"]:
        """The examples stay cached while the block lasts. A row that lacks a `carried` value is left out.

        `inputs` have been `judged` on this frame.
        """
        (label,) = find_columns(frame, [target.label])
        value = (
            label_text(frame, label) if target.task == "classification" else label_value(frame, label, inputs)
        )
        read = inputs.pack(frame)
        text = F.when(F.octet_length(TEXT) <= LONGEST_TEXT, F.col(TEXT)) if inputs.text else F.lit("")
        cells = [name for name in (NUMBERS, CATEGORIES) if name in read.columns]
        named = {"text": text, "name": value, **carried}
        rows = read.select(*cells, *(column.alias(name) for name, column in named.items()))
        keyed = _records(rows, inputs, cells, [*carried]) if cells else _texts(rows, [*carried])
        fault = F.when(F.col("key") == 0, "no usable input" if cells else "no usable text")
        for name in ("name", *carried):
            fault = fault.when(F.col(name).isNull(), f"no {name.replace('name', 'label')}")
        with held(keyed.withColumns({"fault": fault, "draw": uniform("key", F.lit(seed))})) as kept:
            yield cls._count(kept, inputs, Target(label, target.task), dict(frame.dtypes)[label])

    @classmethod
    def _count(cls, rows: DataFrame, inputs: Inputs, target: Target, label_type: str) -> "Examples":
        usable, has_classes = F.col("fault").isNull(), target.task == "classification"
        name = F.when(usable, F.col("name") if has_classes else F.lit(""))
        totals = rows.groupBy(name.alias("name"), "fault").agg(
            F.sum("rows").alias("rows"),
            F.round(F.sum("share"), 6).alias("size"),
            F.sum(_bytes(inputs)).alias("bytes"),
        )
        found = totals.limit(MOST_CLASSES + 5).collect()
        blanks = blank_labels([row.name for row in found if row.fault is None])
        classes = sorted((r for r in found if r.fault is None and r.name not in blanks), key=lambda r: r.name)
        names, sizes = [row.name for row in classes], [row.size for row in classes]
        place = F.call_function("array_position", constant(names), F.col("name")).cast("int") - 1
        frame = rows.where(usable).withColumn("label", place if has_classes else F.col("name"))
        frame = frame.where(F.col("label") >= 0) if blanks else frame
        examples = cls(
            frame.drop("name", "rows", "fault"),
            inputs,
            target,
            label_type,
            names if has_classes else [],
            sizes,
            sum(row.bytes for row in classes),
            sum(row.rows for row in classes),
            {
                row.fault or f"the label {row.name!r}": row.rows
                for row in found
                if row.fault or row.name in blanks
            },
        )
        examples._check()
        return examples

    def _check(self) -> None:
        label, names = self.target.label, self.classes
        if not self.sizes:
            raise InputError(
                f"No row has both an input and a label in {label!r}.", "Check --text and --label."
            )
        if len(names) == 1:
            raise InputError(
                f"{label!r} has one class only, {listing(names)}.", "Give examples of two or more."
            )
        if len(names) > MOST_CLASSES:
            raise InputError(f"{label!r} has over {MOST_CLASSES:,} classes.", "Check --label, or merge some.")
        if len(names) > 50 and self.size < 1.5 * len(names):
            raise InputError(
                f"Nearly every row has a {label!r} of its own, as with an id or a price.",
                "Name a column of classes with --label, or add --task regression.",
            )
        if self.inputs.text and self.size_in_bytes > MOST_BYTES:
            raise InputError(
                f"There is over {MOST_BYTES // 10**6} MB of distinct text.", "Train on a sample."
            )
        if self.sample.key.nunique() < 2:
            raise InputError("All rows have the same text or values.", "Name other columns to learn from.")
        if not names and self.sample.label.nunique() < 2:
            raise InputError(f"{label!r} has one value only.", "Check --label.")

    @property
    def size(self) -> float:
        return sum(self.sizes)

    @property
    def unit(self) -> str:
        """What `size` counts."""
        return "rows" if self.inputs.cells else "distinct texts"

    @property
    def is_small(self) -> bool:
        """Whether `sample` is all there is."""
        return self.size <= SMALL_ROWS and self.size_in_bytes <= SMALL_BYTES

    def capped(self, frame: DataFrame) -> DataFrame:
        """Of a large table, at most `MOST_OF_A_KEY` rows of each key: a draw takes all of a key's rows."""
        if self.is_small:
            return frame
        nth = F.row_number().over(Window.partitionBy("key").orderBy("row"))
        return frame.withColumn("nth", nth).where(F.col("nth") <= MOST_OF_A_KEY).drop("nth")

    @cached_property
    def _capped_extent(self) -> tuple[float, int]:
        """`size` and `size_in_bytes` of the rows that samples are drawn from."""
        if self.is_small or (self.classes and not self.inputs.cells):  # a text has a row for each label
            return self.size, self.size_in_bytes
        totals = F.round(F.sum("share"), 6), F.sum(_bytes(self.inputs))
        return tuple(self.capped(self.frame).agg(*totals).collect()[0])

    def _share_for(self, rows: float) -> float:
        size, size_in_bytes = self._capped_extent
        return min(1, rows / size, SMALL_BYTES / size_in_bytes)

    @property
    def sampled_share(self) -> float:
        return 1 if self.is_small else min(1 / FOLDS, self._share_for(SMALL_ROWS / 2))

    def sampled(self, frame: DataFrame) -> DataFrame:
        """The rows of `sample`, from any form of the examples."""
        return self.capped(frame.where(F.col("draw") < self.sampled_share))

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The rows with the lowest draws, in that order, in five folds. Its size is bounded."""
        rows = lowest(self.sampled(self.frame))
        order = rows.draw.rank(method="dense").astype(int) - 1
        return rows.assign(fold=order * FOLDS // (order.max() + 1))

    def part(self, most: int) -> "Examples":
        """About so many of the examples, few enough to be small."""
        share, (size, size_in_bytes) = self._share_for(most), self._capped_extent
        if share == 1 and self.is_small:
            return self
        frame = self.capped(self.frame.where(F.col("draw") < share))
        sizes = [each * share * size / self.size for each in self.sizes]
        return replace(self, frame=frame, sizes=sizes, size_in_bytes=int(size_in_bytes * share))

    def splits(self, frame: DataFrame) -> list[tuple[DataFrame, DataFrame]]:
        """Split a frame with `draw` into rows to learn from and rows held out, which make up `sample`."""
        parts = [rows for _, rows in self.sample.groupby("fold")] if self.is_small else [self.sample]
        bounds = [F.col("draw").between(float(rows.draw.min()), float(rows.draw.max())) for rows in parts]
        return [(frame.where(~inside), self.capped(frame.where(inside))) for inside in bounds]


def uniform(*keys: Column | str) -> Column:
    """A number in [0, 1) that the keys decide."""
    return F.shiftrightunsigned(F.xxhash64(*keys), 11) / 2**53


def lowest(frame: DataFrame) -> pd.DataFrame:
    """Collect examples in their order. The caller bounds them by `draw` and `Examples.capped`."""
    return frame.toPandas().sort_values(["draw", "label", "row"], ignore_index=True)


def _bytes(inputs: Inputs) -> Column:
    return F.octet_length("text") + len(inputs.cells)


def _texts(rows: DataFrame, carried: list[str]) -> DataFrame:
    labelled = F.sum(F.when(F.col("name").isNotNull(), F.col("rows"))).over(Window.partitionBy("key"))
    return (
        rows.groupBy(fingerprint(F.col("text")).alias("key"), "name")
        .agg(*(F.min(name).alias(name) for name in ("text", *carried)), F.count("*").alias("rows"))
        .withColumns({"share": F.col("rows") / labelled, "row": F.xxhash64("key", "name")})
    )


def _records(rows: DataFrame, inputs: Inputs, cells: list[str], carried: list[str]) -> DataFrame:
    filled = {NUMBERS: lambda cell: ~F.isnan(cell), CATEGORIES: lambda cell: cell != ""}
    any_cell = F.array_contains(F.array(*(F.exists(name, filled[name]) for name in cells)), True)
    words = fingerprint(F.col("text")) if inputs.text else F.lit(0)
    marked = rows.withColumns({"words": words, "cells": F.xxhash64(*cells)})
    nth = F.row_number().over(Window.partitionBy("words", "cells", "name").orderBy("text", *carried))
    numbered, worded = (
        marked.withColumn("row", F.xxhash64("words", "cells", "name", nth)),
        F.col("words") != 0,
    )
    by_cells = F.when(any_cell, F.col("cells" if inputs.copies else "row")).otherwise(0)
    columns = {
        "key": F.when(worded, F.col("words")).otherwise(by_cells),
        "text": F.when(worded, F.col("text")).otherwise(""),
    }
    return numbered.withColumns(columns | {"rows": F.lit(1), "share": F.lit(1.0)}).drop("words", "cells")
