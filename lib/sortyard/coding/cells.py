"""Read ids, numbers and dates from users' columns, which a CSV file or a workbook gives as text."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.faults import refuse

_DAY = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4})"


def as_text(frame: DataFrame, name: str) -> Column:
    """A cell without outer spaces, null if blank. A whole number reads the same whatever its type."""
    (name,) = find_columns(frame, [name])
    kind, cell = dict(frame.dtypes)[name], col(name)
    text = F.trim(cell.cast("string"))
    if kind.startswith(("double", "float", "decimal")):
        whole = cell.cast("decimal(38,0)")
        text = F.when(whole == cell, whole.cast("string")).when(~F.isnan(cell), text)
    return F.when(text != "", text)


def as_number(frame: DataFrame, name: str) -> Column:
    """Reads `1 234,50` too. A cell with no digit is null, and one such as `1,234` stops the run."""
    text = as_text(frame, name)
    fault = F.concat(F.lit(f"Column {name!r} has '"), text, F.lit("'. Write numbers there as 1234.5."))
    return F.coalesce(_number(text), F.when(text.rlike(r"\d"), refuse(fault)))


def _number(text: Column) -> Column:
    decimal_comma = F.regexp_replace(F.regexp_replace(text, r"\h", ""), r"^(-?\d+),(\d\d?|\d{4,})$", "$1.$2")
    return F.coalesce(text.cast("double"), decimal_comma.cast("double"))


def as_moment(frame: DataFrame, name: str) -> Column:
    """A column of numbers, dates or times as values that sort. All its cells must be spelled one way."""
    (name,) = find_columns(frame, [name])
    if dict(frame.dtypes)[name] != "string":
        return col(name)
    text = as_text(frame, name)
    named_month = F.when(text.rlike(r"^\d\d? \p{Alpha}{3} \d{4}$"), text)
    readings = {
        "number": _number(text),
        "year_first": F.regexp_replace(text, r"^(\d{4})[./](\d\d?)[./]", "$1-$2-").cast("timestamp"),
        "day_first": F.regexp_replace(text, _DAY, "$3-$2-$1").cast("timestamp"),
        "month_first": F.regexp_replace(text, _DAY, "$3-$1-$2").cast("timestamp"),
        "named_month": F.try_to_timestamp(named_month, F.lit("d MMM yyyy")),
    }
    unread = [F.min(F.when(value.isNull(), text)).alias(way) for way, value in readings.items()]
    parts = [
        F.when(text.rlike(_DAY) & ~text.contains("."), F.regexp_extract(text, _DAY, at)) for at in (1, 2)
    ]
    varied = [F.min(part.cast("int")) != F.max(part.cast("int")) for part in parts]
    cells = frame.select(col(name)).distinct()
    (found,) = cells.agg(*unread, (varied[0] & varied[1]).alias("both_vary")).collect()
    ways = [way for way in readings if found[way] is None]
    if not ways or (found.both_vary and {"day_first", "month_first"} <= set(ways)):
        cause = (
            "could have the day or the month first"
            if ways
            else f"cannot be put in order: {found.day_first!r}"
        )
        raise InputError(f"The values of {name!r} {cause}.", "Give numbers, or dates as 2027-01-31.")
    return readings[ways[0]]
