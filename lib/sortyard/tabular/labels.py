"""Read a label, and tell a class from a quantity."""

import re
from collections.abc import Collection
from contextlib import suppress

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col, declared_categories, find_columns
from sortyard.settings.learning import Task
from sortyard.tabular.inputs import NESTED, Inputs
from sortyard.tabular.numbers import MISSING, are_numbers, decimal_commas, numbers

BLANKS = ("?", "NA", "#N/A", "NaN", "nan", "NULL")
FEW_VALUES = 12
_VALUES_JUDGED = 2_000


def label_text(frame: DataFrame, label: str) -> Column:
    """A label as text without outer spaces; null where there is none."""
    (name,) = find_columns(frame, [label])
    kind = dict(frame.dtypes)[name]
    if kind.startswith(NESTED):
        raise InputError(f"The label {name!r} is of type {kind}.", "Give one label for each row.")
    text = F.regexp_replace(col(name).cast("string"), r"^[\s\h]+|[\s\h]+$", "")
    return F.when(~text.isin("", "NaN" if kind in ("float", "double") else ""), text)


def label_value(frame: DataFrame, label: str, inputs: Inputs) -> Column:
    """A label as a number, written as the inputs are; null where there is none."""
    label_text(frame, label)
    names = find_columns(frame, [label])
    return F.nanvl(numbers(frame, names, label_commas(frame, names[0], inputs))[0], F.lit(None))


def label_commas(frame: DataFrame, name: str, inputs: Inputs) -> list[str]:
    """The label's name if it has a decimal comma. Where its cells do not tell, it follows the inputs."""
    with suppress(InputError):
        return decimal_commas(frame, [name], [name] if inputs.decimal_commas else ())
    return [name] * (name in decimal_commas(frame, [name, *find_columns(frame, inputs.numbers)]))


def may_be_quantities(values: pd.Series) -> bool:
    """Whether a label's distinct values are nearly all numbers, none with a leading zero."""
    said = values[~values.str.lower().isin(MISSING)]
    return bool(len(said) and are_numbers(said).mean() >= 0.95 and not said.str.match(r"0\d").any())


def blank_labels(labels: Collection[str]) -> set[str]:
    """Those that stand for no label. `NA` is a class among other short codes, such as `EU`."""
    among_codes = sum(bool(re.fullmatch("[A-Z]{2,5}", label)) for label in labels) > (len(labels) + 1) / 2
    return {label for label in labels if label in BLANKS and not (label == "NA" and among_codes)}


def find_task(frame: DataFrame, label: str, typed: bool, from_text: bool, hint: Task | None = None) -> Task:
    """Numbers with many values are quantities, unless they may be codes; then a `hint` decides.

    In a `typed` table, a column of text is meant as text.
    """
    (name,) = find_columns(frame, [label])
    if name in declared_categories(frame):
        return "classification"
    counts = frame.groupBy(label_text(frame, name).alias("value")).count().dropna()
    found = counts.orderBy(F.xxhash64("value")).limit(_VALUES_JUDGED).toPandas()
    found = found[~found.value.astype(str).str.lower().isin(MISSING)]
    values, repeated = found.value, found["count"].sum() >= 3 * len(found)
    if values.empty or not may_be_quantities(values):
        return "classification"
    if len(values) <= 2 or (len(values) <= FEW_VALUES and repeated):
        return hint or "classification"
    if hint and (repeated or hint == "regression"):
        return hint
    alike = values.str.fullmatch(r"\d\d\.\d\d?|\d\d\.\d{3,4}").all() and values.str.len().nunique() == 1
    if not (from_text or (repeated and alike)) or (not repeated and len(values) > FEW_VALUES):
        return "regression"
    if typed and dict(frame.dtypes)[name] == "string":
        return "classification"
    raise InputError(
        f"The values of {name!r}, such as {listing(sorted(values)[:3])}, may be codes or quantities.",
        "Add --task classification or --task regression.",
    )
