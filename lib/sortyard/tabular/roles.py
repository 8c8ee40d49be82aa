"""Decide which columns a model learns from, and whether each is text, a number, a date or a category."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import declared_categories, find_columns
from sortyard.runtime.dates import are_serial_dates, looks_like_dates
from sortyard.settings.learning import Columns
from sortyard.tabular.inputs import NESTED, Inputs
from sortyard.tabular.labels import FEW_VALUES, may_be_quantities
from sortyard.tabular.numbers import MISSING, are_numbers, array_of
from sortyard.tabular.preparation import MOST_CATEGORIES
from sortyard.tabular.uselessness import has_id_name, is_identifier, restating_columns

SAMPLE_ROWS, SAMPLE_CELLS = 5_000, 2_000_000
MOST_COLUMNS = 20_000
_RARE_BY_CHANCE = 20
_FEWEST_TEXTS, _FEW_CATEGORIES = 5, 50
_LEADING_ZERO = re.compile(r"0\d+")


class Choice(NamedTuple):
    """The inputs, and for each column that was left out, the reason."""

    inputs: Inputs
    left_out: dict[str, str]


def choose_inputs(frame: DataFrame, label: str | None, wishes: Columns, apart: Sequence[str] = ()) -> Choice:
    """Columns that the user names are taken; of the others, those of use. `apart` are never inputs."""
    labels = find_columns(frame, [label] if label else [])
    dropped = {*labels, *find_columns(frame, [*wishes.drop, *apart])}
    text, features = (find_columns(frame, names or []) for names in (wishes.text, wishes.features))
    forced = find_columns(frame, wishes.categories)
    if set(labels) & {*text, *features} or (text + features and {*text, *features} <= dropped):
        raise InputError("--text or --features names the label, or dropped columns only.", "Name others.")
    named = bool(text or features)
    others = list(dict.fromkeys([*features, *forced])) if named else frame.columns
    text = [name for name in text if name not in dropped]
    others = [name for name in others if name not in dropped and name not in text]
    if len(others) > MOST_COLUMNS:
        raise InputError(f"There are more than {MOST_COLUMNS:,} columns.", "Name fewer with --features.")
    if text and not others:
        return Choice(Inputs(text=text), {})

    kinds, nominal = dict(frame.dtypes), {*forced, *declared_categories(frame)}
    sample = _sample(frame, [*labels, *others])
    filled = {name: sample[name][sample[name] != ""] for name in others}
    roles = {name: "categories" if name in nominal else _role(kinds[name], filled[name]) for name in others}
    faults = dict.fromkeys(_constant(frame, sample, others), "empty or constant")
    faults |= {name: "not a single value" for name in others if kinds[name].startswith(NESTED)}
    judged = [] if named else [name for name in others if name not in faults]
    ids = [n for n in judged if n not in forced and is_identifier(n, filled[n], roles[n], frame)]
    faults |= dict.fromkeys(ids, "an identifier")
    if judged and labels:
        sample = sample.drop(columns=ids).drop_duplicates()
        values = sample[labels[0]].drop_duplicates()
        varied = "text" not in roles.values() and len(values) > FEW_VALUES and may_be_quantities(values)
        quantity = wishes.task == "regression" or (wishes.task == "auto" and varied)
        restating = restating_columns(
            sample[[name for name in judged if name not in ids]], sample[labels[0]], quantity
        )
        faults |= dict.fromkeys(restating, "restates the label")
    kept = {name: role for name, role in roles.items() if name not in faults}
    if not kept and not text and labels:
        found = listing(f"{name}: {reason}" for name, reason in faults.items()) or "there is none"
        raise InputError(f"No column is of use to learn from ({found}).", "Give --text or --features.")
    inputs = Inputs(text=text, copies=_combinations(sample, list(kept)) > _RARE_BY_CHANCE * len(sample))
    for name, role in kept.items():
        is_code = role == "numbers" and not named and has_id_name(name)
        getattr(inputs, "categories" if is_code else role).append(name)
    return Choice(inputs.judged(frame), faults)


def _sample(frame: DataFrame, names: list[str]) -> pd.DataFrame:
    """Distinct rows chosen by their hashes, as trimmed strings; a missing cell is empty."""
    cells = F.transform(
        array_of(names, "string"), lambda cell: F.trim(F.substring(F.coalesce(cell, F.lit("")), 1, 200))
    )
    distinct = frame.select(cells.alias("cells")).distinct()
    most = min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(names)))
    found = distinct.orderBy(F.xxhash64("cells")).limit(most).toPandas()
    sample = pd.DataFrame(np.stack(list(found.cells)), columns=names)
    sample.attrs["whole"] = len(sample) < most
    return sample


def _role(kind: str, cells: pd.Series) -> str:
    if kind.startswith(("date", "timestamp")) or are_serial_dates(str(cells.name), cells):
        return "dates"
    if cells.nunique() == 1:  # a mark that is there or not
        return "categories"
    if kind != "string":
        return "categories" if kind == "boolean" else "numbers"
    distinct = pd.Series(cells.unique(), dtype=object)
    said = distinct[~distinct.str.lower().isin(MISSING)]
    readable = said[are_numbers(said).astype(bool)]
    if cells.isin(readable).sum() >= 0.95 * cells.isin(said).sum():
        return "categories" if any(map(_LEADING_ZERO.fullmatch, readable)) else "numbers"
    if looks_like_dates(said):
        return "dates"
    words, varied = said.str.count(r"\s+").mean() + 1, len(said) > len(cells) / 2
    if len(said) <= _FEW_CATEGORIES:
        return "text" if varied and words >= 1.5 and len(said) >= _FEWEST_TEXTS else "categories"
    named_things = len(said) <= MOST_CATEGORIES and words < 2.5 and len(said) < len(cells) / 5
    return "text" if varied or (words >= 2 and not named_things) else "categories"


def _constant(frame: DataFrame, sample: pd.DataFrame, names: list[str]) -> list[str]:
    """A column that is constant in the sample is checked on all rows."""
    suspects = [name for name in names if sample[name].nunique() <= 1]
    if not suspects or sample.attrs["whole"]:
        return suspects
    cell = F.coalesce(F.trim("col"), F.lit(""))
    cells = frame.select(F.posexplode(array_of(suspects, "string")))
    ends = cells.groupBy("pos").agg((F.min(cell) == F.max(cell)).alias("same"))
    return [suspects[row.pos] for row in sorted(ends.collect()) if row.same]


def _combinations(sample: pd.DataFrame, names: list[str]) -> float:
    """One in how many pairs of rows would be equal, if the columns were independent."""
    chances = [sum(count**2 for count in Counter(sample[name]).values()) / len(sample) ** 2 for name in names]
    return 1 / max(math.prod(chances), 1e-300)
