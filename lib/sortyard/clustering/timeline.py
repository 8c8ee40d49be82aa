"""Count each topic's documents by date."""

import re
from typing import Any

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

_MOST_PERIODS = 40
_STRAYS = 0.002
_DAY_AND_MONTH = r"^\s*(\d\d?)[/.-](\d\d?)[/.-]\d\d"
# Indonesian and Malay months, by their first letters. Most begin as the English ones do.
_MONTHS = {"mac": "mar", "mei": "may", "agu": "aug", "ags": "aug", "agt": "aug", "ogo": "aug", "okt": "oct"}
_MONTHS |= {"des": "dec", "dis": "dec"}


def counts_by_period(placed: DataFrame) -> pd.DataFrame:
    """Periods by topic ids, from the columns `date` and `cluster`. Rows with no readable date are left out.

    Periods are months, quarters or years, whichever gives at most 40. The first and last take in strays,
    so that one mistyped year does not stretch the axis.
    """
    dated = placed.select(_month(F.col("date"), _day_comes_first(placed)).alias("month"), "cluster").dropna()
    counts = dated.groupBy("month", "cluster").count().toPandas().sort_values("month")
    if counts.empty:
        return pd.DataFrame()
    passed = counts["count"].cumsum() / counts["count"].sum()
    first, last = (counts["month"][passed >= share].iloc[0] for share in (_STRAYS, 1 - _STRAYS))
    months = pd.PeriodIndex(counts["month"].clip(first, last), freq="M")
    units = "Y" if (months.month == 1).all() else "MQY"
    spans = [pd.period_range(first, last, freq=unit) for unit in units]
    span = next((each for each in spans if len(each) <= _MOST_PERIODS), spans[-1])
    table = counts.groupby([months.asfreq(span.freq), "cluster"])["count"].sum().unstack(fill_value=0)
    return table.reindex(span, fill_value=0)


def _day_comes_first(placed: DataFrame) -> bool:
    """03/04/2027 is in April, unless more of the column's dates can only be read month first."""
    first, second = (F.regexp_extract("date", _DAY_AND_MONTH, group).cast("int") for group in (1, 2))
    return bool(placed.agg(F.count_if(first > 12) >= F.count_if(second > 12)).collect()[0][0])


def _month(dates: Column, day_first: bool) -> Column:
    """Read dates in any usual spelling as 2027-01."""

    def english(name: re.Match[str]) -> str:
        return _MONTHS.get(name[0][:3].lower(), name[0][:3])

    def months(texts: pd.Series) -> pd.Series:
        plain = texts.str.replace(r"[A-Za-z]{3,}", english, regex=True)
        plain = plain.str.replace(r"^(\d{4})\.0$", r"\1", regex=True)  # a year in a column of floats
        read = pd.to_datetime(plain, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        return read.dt.strftime("%Y-%m")

    function: Any = F.pandas_udf(months, "string")  # type: ignore[call-overload]
    return function.asNondeterministic()(dates)
