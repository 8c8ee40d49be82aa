"""Read ids, numbers and dates from users' columns, which a CSV file or a workbook gives as text."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.dates import order_depends_on_reading, read_dates
from sortyard.runtime.faults import refuse
from sortyard.tabular.numbers import sure_number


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
    return F.coalesce(sure_number(text), F.when(text.rlike(r"\d"), refuse(fault)))


def as_moment(frame: DataFrame, name: str) -> Column:
    """A column of numbers, or of dates and times, as values that sort."""
    (name,) = find_columns(frame, [name])
    if dict(frame.dtypes)[name] != "string":
        return col(name)
    text, cells = as_text(frame, name), frame.select(col(name)).distinct()
    plain = sure_number(text), text.cast("timestamp")  # these need no Python worker
    unread = [F.min(F.when(value.isNull(), text)) for value in plain]
    *faults, matters = cells.agg(*unread, order_depends_on_reading(text)).collect()[0]
    if None in faults:
        return plain[faults.index(None)]
    moment = read_dates(cells, name, guess=not matters)
    if fault := cells.select(F.when(moment.isNull(), text).alias("text")).agg(F.min("text")).collect()[0][0]:
        raise InputError(
            f"The values of {name!r} cannot be put in order: {fault!r}.",
            "Give numbers, or dates as 2027-01-31.",
        )
    return moment
