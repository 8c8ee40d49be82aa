"""Read numbers as people write them: `1,234.5`, `1.234,5`, `1 234`, `€3,50`."""

import re
from collections.abc import Collection, Sequence

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import quoted

MISSING = ["", "?", "-", ".", "na", "n/a", "nan", "null", "none", "#n/a"]
ORNAMENTS = "[\\s\u00a0\u202f'’$€£¥%]"
_SPELLING = r"^[+-]?(?=.?[0-9])([1-9][0-9]{{0,2}}([{0}][0-9]{{3}})+|[0-9]*)([{1}][0-9]*)?([eE][+-]?[0-9]+)?$"
WITH_POINT, WITH_COMMA = _SPELLING.format(",", "."), _SPELLING.format(".", ",")
_FULL_WIDTH, _ASCII = "０１２３４５６７８９．，－＋", "0123456789.,-+"
NAN = float("nan")
_ROWS_JUDGED = 10_000


def are_numbers(cells: pd.Series) -> pd.Series:
    """Which of these strings `numbers` can read."""
    either, narrow = re.compile(f"{WITH_POINT}|{WITH_COMMA}"), str.maketrans(_FULL_WIDTH, _ASCII)
    plain = {cell: re.sub(ORNAMENTS, "", cell).translate(narrow) for cell in cells.unique()}
    return cells.map({cell: bool(either.match(text)) for cell, text in plain.items()})


def array_of(names: Sequence[str], kind: str) -> Column:
    """The columns in one array. Wide tables need it: each expression built in Python is a call to Java."""
    return F.expr(f"cast(array({', '.join(f'cast({quoted(n)} as {kind})' for n in names)}) as array<{kind}>)")


def numbers(frame: DataFrame, names: Sequence[str], commas: Collection[str]) -> Column:
    """An array of doubles, with NaN for what is missing, infinite or no number. See `decimal_commas`."""
    if written_columns(frame, names):
        marks = F.expr(f"array({', '.join(str(name in commas) for name in names)})")
        values = F.zip_with(array_of(names, "string"), marks, _read)
    else:
        values = array_of(names, "double")
    return F.transform(values, lambda value: F.when(F.abs(value) < float("inf"), value).otherwise(NAN))


def sure_number(cell: Column) -> Column:
    """A string as a number, with no look at its column: null for `1,234`, which could be two."""
    text = _plain(cell)
    unclear = text.contains(",") & text.rlike(WITH_POINT) & text.rlike(WITH_COMMA)
    return F.coalesce(cell.cast("double"), F.when(~unclear, _read(cell, F.lit(False))))


def is_unreadable(cell: Column) -> Column:
    """Whether a string is neither a number nor a usual way to say that there is none."""
    return _read(cell, F.lit(False)).isNull() & ~F.lower(F.trim(cell)).isin(MISSING)


def _plain(cell: Column) -> Column:
    return F.translate(F.regexp_replace(cell, ORNAMENTS, ""), _FULL_WIDTH, _ASCII)


def _read(cell: Column, comma_first: Column) -> Column:
    text = _plain(cell)
    by_point = F.when(text.rlike(WITH_POINT), F.translate(text, ",", "").cast("double"))
    by_comma = F.when(text.rlike(WITH_COMMA), F.translate(text, ",.", ".").cast("double"))
    return F.coalesce(F.when(comma_first, by_comma), by_point, by_comma)


def written_columns(frame: DataFrame, names: Sequence[str]) -> list[str]:
    """Those that hold text."""
    kinds = dict(frame.dtypes)
    return [name for name in names if kinds[name] == "string"]


def decimal_commas(frame: DataFrame, names: Sequence[str], usual: Collection[str] = ()) -> list[str]:
    """The columns with a decimal comma: as their own cells suggest, or else the other columns, or `usual`."""
    if not (names := written_columns(frame, names)):
        return []
    cells = frame.limit(_ROWS_JUDGED).select(F.posexplode(array_of(names, "string")))
    text = _plain(F.col("col"))
    point, comma = text.rlike(WITH_POINT), text.rlike(WITH_COMMA)
    votes = (F.count_if(comma & ~point) - F.count_if(point & ~comma)).alias("votes")
    unclear = F.min(F.when(point & comma & text.contains(","), F.col("col"))).alias("unclear")
    found = cells.where(text.rlike("[.,]")).groupBy("pos").agg(votes, unclear).collect()
    marks = {names[row.pos]: "," if row.votes > 0 else "." for row in found if row.votes}
    shared = dict.fromkeys(names, *set(marks.values())) if len(set(marks.values())) == 1 else {}
    marks = dict.fromkeys(usual, ",") | shared | marks
    if odd := next((row for row in found if row.unclear and names[row.pos] not in marks), None):
        raise InputError(
            f"In {names[odd.pos]!r}, the comma of {odd.unclear!r} may mark decimals or thousands.",
            "Write numbers there as 1234.5.",
        )
    return [name for name in names if marks.get(name) == ","]
