"""The first stage of a model that reads several kinds of column."""

from dataclasses import field, replace
from typing import Any, Self

import pandas as pd
from pyspark.ml import Transformer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col, constant, find_columns
from sortyard.runtime.dates import dates_in_order, day_comes_first
from sortyard.runtime.stages import Stage
from sortyard.tabular.numbers import (
    MISSING,
    NAN,
    array_of,
    decimal_commas,
    is_unreadable,
    numbers,
    written_columns,
)
from sortyard.tabular.preparation import plain_category
from sortyard.text.inputs import TEXT, joined
from sortyard.text.limits import LONGEST_TEXT

NUMBERS, CATEGORIES = "_sortyard_numbers", "_sortyard_categories"
NESTED = ("array", "map", "struct", "binary", "vector", "interval")
_DAY = 86_400


class Inputs(Stage, Transformer):
    """Adds `TEXT`, `NUMBERS` and `CATEGORIES`, each if there is such a column.

    Dates follow the numbers, as days since 1970. A missing number is NaN. A category is trimmed and in
    lower case, and empty if it is missing. `copies` says whether equal rows are copies of one record,
    and not equal by chance. `decimal_commas` and `day_first` tell how the training file wrote its numbers and
    dates, for a later file whose cells do not tell.
    """

    text: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    copies: bool = True
    decimal_commas: list[str] = field(default_factory=list)
    day_first: dict[str, bool] = field(default_factory=dict)

    @property
    def cells(self) -> list[str]:
        return [*self.numbers, *self.dates, *self.categories]

    @property
    def inputs(self) -> list[str]:
        return [*self.text, *self.cells]

    def _transform(self, frame: DataFrame) -> DataFrame:
        find_columns(frame, self.inputs)  # to name all that are missing at once
        return self.judged(frame).pack(frame)

    def judged(self, frame: DataFrame) -> Self:
        """The stage with this frame's decimal commas and orders of dates, where its cells tell them."""
        own = dict(zip(find_columns(frame, self.cells), self.cells, strict=True))
        usual = find_columns(frame, self.decimal_commas)
        commas = decimal_commas(frame, find_columns(frame, self.numbers), usual)
        orders = {
            own[name]: day_comes_first(frame, name, usual=self.day_first.get(own[name]))
            for name in written_columns(frame, find_columns(frame, self.dates))
        }
        day_first = {name: order for name, order in orders.items() if order is not None}
        return replace(self, decimal_commas=[own[name] for name in commas], day_first=day_first)

    def pack(self, frame: DataFrame) -> DataFrame:
        """Transform a frame that the stage has been `judged` on, with no further pass over it."""
        kinds = dict(frame.dtypes)
        if nested := [name for name in find_columns(frame, self.cells) if kinds[name].startswith(NESTED)]:
            raise InputError(f"The cells of {listing(nested)} are not single values.", "Flatten them.")
        added = {}
        if self.text:
            added[TEXT] = F.substring(joined(frame, self.text), 1, LONGEST_TEXT + 1)
        if self.numbers or self.dates:
            days = [
                F.coalesce(each.cast("double") / _DAY, F.lit(NAN)) for each in self._dates(frame).values()
            ]
            names, commas = find_columns(frame, self.numbers), set(find_columns(frame, self.decimal_commas))
            added[NUMBERS] = F.concat(numbers(frame, names, commas), F.array(*days))
        if self.categories:
            added[CATEGORIES] = self._categories(frame)
        return frame.withColumns(added)

    def _dates(self, frame: DataFrame) -> dict[str, Column]:
        names = zip(find_columns(frame, self.dates), self.dates, strict=True)
        return {name: dates_in_order(frame, name, self.day_first.get(own, True)) for name, own in names}

    def _categories(self, frame: DataFrame) -> Column:
        def spelled(cell: Column) -> Column:
            plain = F.regexp_replace(cell, r"^[\s\h]+|[\s\h]+$|(?<=\d)\.0$", "")
            return F.coalesce(F.lower(plain), F.lit(""))

        return F.transform(array_of(find_columns(frame, self.categories), "string"), spelled)

    def unreadable_numbers(self, frame: DataFrame) -> dict[str, int]:
        """By column, the cells that are no number or date, whichever mark or order the frame has."""
        counts, dates = {}, self._dates(frame)
        if names := written_columns(frame, find_columns(frame, self.numbers)):
            cells = frame.select(F.posexplode(array_of(names, "string")))
            counts = _by_column(cells.where(is_unreadable(F.col("col"))), names)
        if names := written_columns(frame, list(dates)):
            unread = F.array(*(dates[n].isNull() & ~F.lower(F.trim(col(n))).isin(MISSING) for n in names))
            counts |= _by_column(frame.select(F.posexplode(unread)).where("col"), names)
        return counts

    def unseen_categories(self, frame: DataFrame, known: list[list[str]]) -> dict[str, int]:
        """By column, the cells whose category is not among the known ones."""
        if not self.categories:
            return {}
        pairs = constant([f"{at} {value}" for at, values in enumerate(known) for value in ("", *values)])
        listed = F.broadcast(frame.sparkSession.range(1).select(F.explode(pairs).alias("pair")))

        def unknown(cells: DataFrame) -> DataFrame:
            return cells.withColumn("pair", F.concat_ws(" ", "pos", "col")).join(listed, "pair", "left_anti")

        def respell(cells: pd.Series) -> pd.Series:
            return cells.map(plain_category)

        plain: Any = F.pandas_udf(respell, "string")  # type: ignore[call-overload]
        strange = unknown(frame.select(F.posexplode(self._categories(frame))))  # only these go to Python
        return _by_column(unknown(strange.withColumn("col", plain("col"))), self.categories)


def _by_column(cells: DataFrame, names: list[str]) -> dict[str, int]:
    return {names[at]: count for at, count in sorted(cells.groupBy("pos").count().collect())}
