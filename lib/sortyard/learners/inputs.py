"""Choose the columns to learn from, when the user names none."""

import re

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col, find_columns

SAMPLE_ROWS = 5_000
_ID_NAME = re.compile(r"(?i)(^|[\W_])(id|sku|ean|gtin|upc|url|uuid|barcode)$")


def choose_inputs(
    frame: DataFrame, label: str, text: list[str] | None, drop: list[str]
) -> tuple[list[str], dict[str, str]]:
    """Give the input columns, and for each one that was left out, the reason."""
    (label,), dropped = find_columns(frame, [label]), find_columns(frame, drop)
    if text:
        inputs = [name for name in find_columns(frame, text) if name not in dropped]
        if label in inputs or not inputs:
            raise InputError("--text names the label or dropped columns only.", "Name the column of text.")
        return inputs, {}
    others = {name: kind for name, kind in frame.dtypes if name != label and name not in dropped}
    strings = [name for name, kind in others.items() if kind == "string"]
    cells = frame.select(*(F.substring(col(name).cast("string"), 1, 200) for name in (label, *strings)))
    cells = cells.toDF(*map(str, range(len(strings) + 1))).where(F.col("0").isNotNull())
    sample = cells.orderBy(F.xxhash64(*cells.columns)).limit(SAMPLE_ROWS).toPandas()
    reasons = dict.fromkeys(others, "not text")
    reasons |= {name: _fault(name, sample[str(at)], sample["0"]) for at, name in enumerate(strings, 1)}
    inputs = [name for name, reason in reasons.items() if not reason]
    left_out = {name: reason for name, reason in reasons.items() if reason}
    if not inputs:
        found = listing(f"{name}: {reason}" for name, reason in left_out.items())
        raise InputError(f"No column has text to learn from ({found or 'there is none'}).", "Give --text.")
    return inputs, left_out


def _fault(name: str, values: pd.Series, labels: pd.Series) -> str:
    """Why a column of strings is of no use as an input, if it is not."""
    values = values.dropna()
    if values.nunique() <= 1:
        return "empty or constant"
    if values.str.contains(r"[^\W\d_]").mean() < 0.1:
        return "not text"
    codes = values.str.fullmatch(r"[!-~]*[\d/][!-~]*").mean() > 0.9
    if _ID_NAME.search(name) or (codes and values.nunique() > 0.9 * len(values)):
        return "an identifier"
    # Nearly all rows of a class agree on the value, as with the class's name or its parent.
    by_class = values.groupby(labels)
    agreeing = by_class.value_counts().groupby(level=0).max() - 1
    repeats = (by_class.size() - 1).sum()
    return "restates the label" if repeats and agreeing.sum() >= 0.98 * repeats else ""
