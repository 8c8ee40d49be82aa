"""Recognise the columns that would teach a model nothing, or give the answer away."""

import re
from collections import Counter

import pandas as pd
from pyspark.sql import DataFrame

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|sku|ean|gtin|upc|url|uuid|barcode)$|^(index|unnamed: 0|row|no\.?|nr\.?)$)|[a-z]I[dD]$"
)
_FEWEST_CELLS = 20


def is_identifier(name: str, cells: pd.Series, role: str, frame: DataFrame) -> bool:
    """By its name, or by nearly all different values that are codes or count the rows."""
    if _ID_NAME.search(name):
        return True
    if role == "dates" or len(cells) < _FEWEST_CELLS or cells.nunique() <= 0.9 * len(cells):
        return False
    if role != "numbers":
        return bool(cells.str.fullmatch(r"[!-~]*[\d/][!-~]*").mean() > 0.9)
    if not (cells.is_unique and cells.str.fullmatch(r"[0-9]+").all()):
        return False
    lengths, values = cells.str.len(), cells.astype(float)
    return bool(lengths.min() == lengths.max() >= 11 or values.max() - values.min() < 1.5 * frame.count())


def restates(cells: pd.Series, labels: pd.Series) -> bool:
    """Whether the label all but fixes the value, as with a class's name or parent, or a price in cents."""
    pairs = Counter(pair for pair in zip(labels.tolist(), cells.tolist(), strict=True) if all(pair))
    commonest = dict(reversed([(label, count) for (label, _), count in pairs.most_common()]))
    by_value = Counter(cell for _, cell in pairs.elements())
    if len(by_value) < 2:
        return False
    if len(commonest) > _FEWEST_CELLS:
        values, quantities = (pd.to_numeric(each, errors="coerce") for each in (cells, labels))
        if values.nunique() > 1 and quantities.nunique() > 1 and abs(values.corr(quantities)) > 0.999_999:
            return True
    rows = pairs.total()
    repeats, exceptions = rows - len(commonest), rows - sum(commonest.values())
    by_chance = repeats * (1 - max(by_value.values()) / rows)
    return bool(by_chance >= 5 and exceptions <= 0.02 * by_chance)
