"""Refer to users' columns, whatever their names hold, and add to them without overwriting."""

import json
from collections.abc import Iterable, Mapping, Sequence

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing, suggestion

NOMINAL = "sortyard.nominal"


def quoted(name: str) -> str:
    """A name for an SQL expression. No quoting keeps Spark from filling in `${env:NAME}`; a setting does."""
    if "${" in name:
        SparkSession.active().conf.set("spark.sql.variable.substitute", "false")
    return "`" + name.replace("`", "``") + "`"


def col(name: str) -> Column:
    """A column by its exact name, dots and backticks included."""
    return F.col(quoted(name))


def constant(texts: Sequence[str | None]) -> Column:
    """An array that Spark folds into one constant; `lit` would call the JVM for each value."""
    return F.from_json(F.lit(json.dumps(texts)), "array<string>")


def find_columns(frame: DataFrame, wanted: Iterable[str]) -> list[str]:
    """Give the table's own spelling of each name, ignoring letter case and outer spaces."""
    known = {name.strip().casefold(): name for name in frame.columns}
    found = {name: known.get(name.strip().casefold()) for name in wanted}
    if missing := [name for name, spelling in found.items() if spelling is None]:
        raise InputError(
            f"The input has no column {listing(missing)}.",
            f"{suggestion(missing[0], frame.columns)}Its columns are {listing(frame.columns, 30)}.",
        )
    return [spelling for spelling in found.values() if spelling is not None]


def declared_categories(frame: DataFrame) -> set[str]:
    """The columns that their file calls nominal, even if they hold 1, 2 and 3."""
    return {field.name for field in frame.schema.fields if field.metadata.get(NOMINAL)}


def optional_column(frame: DataFrame, given: str | None, *usual: str) -> str | None:
    """The column that the user names, or else the first with one of the usual names."""
    if given:
        return find_columns(frame, [given])[0]
    return next((column for name in usual for column in frame.columns if column.casefold() == name), None)


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name for a result column: with `sortyard_` in front while the user has one like it."""
    lowered = {each.lower() for each in taken}
    while name.lower() in lowered:
        name = f"sortyard_{name}"
    return name


def with_results(frame: DataFrame, results: Mapping[str, Column], drop: Iterable[str] = ()) -> DataFrame:
    """Append result columns under free names, leaving out the working columns in `drop`."""
    dropped = set(drop)
    kept = [name for name in frame.columns if name not in dropped]
    added = [column.alias(free_name(name, kept)) for name, column in results.items()]
    return frame.select(*map(col, kept), *added)


def renaming_notes(results: Iterable[str], taken: list[str]) -> list[str]:
    """Tell the user which results had to take another name."""
    return [
        f"The input has its own column {name!r}, so Sortyard's is named {free_name(name, taken)!r}."
        for name in results
        if free_name(name, taken) != name
    ]
