"""Recognise the columns that would teach a model nothing, or give the answer away."""

import re
import warnings
from collections import Counter

import pandas as pd
from pyspark.sql import DataFrame

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|sku|ean|gtin|upc|url|uuid|barcode)$|^unnamed: 0$)|[a-z]I[dD]$")
_FEWEST_CELLS, _FEW_IDS = 20, 50


def has_id_name(name: str) -> bool:
    return bool(_ID_NAME.search(name))


def is_identifier(name: str, cells: pd.Series, role: str, frame: DataFrame) -> bool:
    """By its name and many values, or by nearly all different values that are codes or count the rows."""
    if has_id_name(name):
        return cells.nunique() > min(_FEW_IDS, len(cells) / 2)
    if role == "dates" or len(cells) < _FEWEST_CELLS or cells.nunique() <= 0.9 * len(cells):
        return False
    if role != "numbers":
        return bool(cells.str.fullmatch(r"[!-~]*[\d/][!-~]*").mean() > 0.9)
    if not (cells.is_unique and cells.str.fullmatch(r"[0-9]+").all()):
        return False
    lengths, values = cells.str.len(), cells.astype(float)
    if values.between(1800, 2100).all():  # years
        return False
    return bool(lengths.min() == lengths.max() >= 11 or values.max() - values.min() < 1.5 * frame.count())


def restating_columns(sample: pd.DataFrame, labels: pd.Series, quantity: bool) -> list[str]:
    """Those that hold a quantity in another unit, or that a class all but fixes, like its name or parent."""
    if not quantity:
        return [name for name, cells in sample.items() if _is_fixed(cells.tolist(), labels.tolist())]
    values, amounts = sample.apply(_rough_numbers), _rough_numbers(labels)
    with warnings.catch_warnings(action="ignore"):
        return [name for name, cells in values.items() if abs(cells.corr(amounts, min_periods=5)) > 0.999_999]


def _rough_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.str.replace(",", "."), errors="coerce")


def _is_fixed(cells: list[str], labels: list[str]) -> bool:
    """A flag that some of many classes have, as birds have feathers, is a true input."""
    pairs = Counter(pair for pair in zip(labels, cells, strict=True) if all(pair))
    commonest = dict(reversed([(label, count) for (label, _), count in pairs.most_common()]))
    by_value, rows = Counter(cell for _, cell in pairs.elements()), pairs.total()
    if len(by_value) < max(2, min(3, len(commonest))):
        return False
    repeats, exceptions = rows - len(commonest), rows - sum(commonest.values())
    by_chance = repeats * (1 - max(by_value.values()) / rows)
    return by_chance >= 5 and exceptions <= 0.02 * by_chance
