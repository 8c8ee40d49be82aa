"""The one date reader."""

import re
import warnings
from typing import Any

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import col

# Indonesian and Malay months, by their first letters. Most begin as the English ones do.
_MONTHS = {"mac": "mar", "mei": "may", "agu": "aug", "ags": "aug", "agt": "aug", "ogo": "aug", "okt": "oct"}
_MONTHS |= {"des": "dec", "dis": "dec"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:\d{4}|\d\d)"
_TIME = r"(?:(?:t|,? )\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|gmt)?(?:[+-]\d\d(?::?\d\d)?)?)?"
_DAY_AND_MONTH = r"^\s*(\d\d?)([/.-]) ?(\d\d?)[/.-] ?(\d{4}|\d\d)\b\.?"
_SHAPES = (
    r"\d{4}[/.-]\d\d?[/.-]\d\d?",
    r"(?:19|20)\d\d(?:[/-]\d\d|-?q[1-4])",
    r"\d\d?/\d{4}",
    rf"{_WEEKDAY}(?:{_DAY}[ /-]?{_MONTH}|{_MONTH} {_DAY}),?[ /-]?{_YEAR}",
    rf"{_MONTH}[ -]\d{{4}}",
)
_DATE = rf"(?:{'|'.join(_SHAPES)}){_TIME}"
_NUMBER = r"\d{4}|\d{8}"
_DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datum|fecha|tanggal|tarikh)($|[\W_]))|[a-z]Date$")
_AMOUNT_NAME = re.compile(r"(?i:[\W_]to[\W_]date)|[a-z]ToDate")
_SERIAL, _SERIAL_ORIGIN = r"[2-6]\d{4}(?:\.\d+)?", "1899-12-30"


def read_dates(frame: DataFrame, name: str, guess: bool = False) -> Column:
    """A column's dates as timestamps, null where one is unreadable.

    A column that may be day first or month first is refused. With `guess`, the likelier order is taken.
    """
    written = dict(frame.dtypes)[name] == "string"
    return dates_in_order(frame, name, not written or day_comes_first(frame, name, guess) is not False)


def day_comes_first(
    frame: DataFrame, name: str, guess: bool = False, usual: bool | None = None
) -> bool | None:
    """Whether 03/04/2027 is in April, as the column's other dates tell, or else `usual`.

    Dots always put the day first.
    """
    text = col(name).cast("string")
    first, mark, second = (F.regexp_extract(text, _DAY_AND_MONTH, group) for group in (1, 2, 3))
    first, second = first.cast("int"), second.cast("int")
    days, months, doubtful = frame.agg(
        F.count_if((first > 12) & (second <= 12)),
        F.count_if((second > 12) & (first <= 12)),
        F.min(F.when((first <= 12) & (second <= 12) & (first != second), F.struct(mark == ".", text))),
    ).collect()[0]
    if not (days or months) and (not doubtful or (usual is not None and not doubtful[0])):
        return usual
    if doubtful and not guess and ((days and months) or not (days or months or doubtful[0])):
        others = "uses both orders" if days else "does not tell"
        raise InputError(
            f"The date {doubtful[1]!r} in {name!r} may have its day or its month first: the column {others}.",
            "Write the dates as 2027-01-31.",
        )
    return bool(days >= months)


def order_depends_on_reading(texts: Column) -> Column:
    """An aggregate: whether both day and month vary, so that swapping them could sort dates otherwise."""
    first, second = (F.regexp_extract(texts, _DAY_AND_MONTH, group).cast("int") for group in (1, 3))
    return (F.min(first) != F.max(first)) & (F.min(second) != F.max(second))


def dates_in_order(frame: DataFrame, name: str, day_first: bool) -> Column:
    """Read dates whose order is known, with no pass over the table."""
    if dict(frame.dtypes)[name].startswith(("date", "timestamp")):
        return col(name).cast("timestamp")

    def spell(values: pd.Series) -> pd.Series:
        places, distinct = pd.factorize(values.fillna(""))
        read = parse_dates(pd.Series(distinct, dtype=object), day_first)
        return read.dt.strftime("%Y-%m-%d %H:%M:%S.%f").take(places).reset_index(drop=True)

    function: Any = F.pandas_udf(spell, "string")  # type: ignore[call-overload]
    return function(col(name).cast("string")).cast("timestamp")


def parse_dates(texts: pd.Series, day_first: bool) -> pd.Series:
    """Read texts as times, in UTC if they name a zone. A number is a year, 20270131 or a workbook's day."""
    plain = _plain(texts, day_first)
    with warnings.catch_warnings(action="ignore"):
        dated = plain.str.upper().where(plain.str.fullmatch(f"{_DATE}|{_NUMBER}"))
        times = pd.to_datetime(dated, format="mixed", errors="coerce", utc=True).dt.tz_localize(None)
    # pandas can overflow on a NaN here, so the other cells pass as day 0.
    serial = plain.str.fullmatch(_SERIAL)
    days = pd.to_datetime(plain.where(serial, "0").astype(float), unit="D", origin=_SERIAL_ORIGIN)
    return times.fillna(days.dt.round("s").where(serial))


def looks_like_dates(values: pd.Series) -> bool:
    """Whether nearly all of a sample of texts are dates. Plain numbers and codes such as 01.11.12 are not."""
    texts = values.dropna().astype(str).str.strip()
    texts = texts[texts != ""]
    shaped = _plain(texts, True).str.fullmatch(_DATE) & ~texts.str.fullmatch(r"\d\d?\.\d\d?\.\d\d\.?")
    if texts.empty or shaped.mean() < 0.9:
        return False
    return any((shaped & parse_dates(texts, order).notna()).mean() >= 0.9 for order in (True, False))


def are_serial_dates(name: str, texts: pd.Series) -> bool:
    """Whether a column is named as a date and has only a workbook's days, as a cell with no format shows."""
    named = _DATE_NAME.search(name) and not _AMOUNT_NAME.search(name)
    return bool(named and len(texts) and texts.str.fullmatch(_SERIAL).all())


def _plain(texts: pd.Series, day_first: bool) -> pd.Series:
    """Lower case, English months of three letters, and numeric dates with their year first."""

    def english(word: re.Match[str]) -> str:
        return _MONTHS.get(word[0][:3], word[0][:3])

    def year_first(found: re.Match[str]) -> str:
        first, second = int(found[1]), int(found[3])
        day, month = (first, second) if second <= 12 and (day_first or first > 12) else (second, first)
        century = "" if len(found[4]) == 4 else "20" if int(found[4]) < 69 else "19"
        return f"{century}{found[4]}-{month:02}-{day:02}"

    plain = texts.astype(object).fillna("").str.lower().str.replace(r"\s+", " ", regex=True).str.strip()
    plain = plain.str.replace(r"[a-z]{3,}", english, regex=True)
    plain = plain.str.replace(r"^(\d+)\.0$", r"\1", regex=True)  # a year in a column of floats
    plain = plain.str.replace(r"^(\d{4}) ?[年.] ?(\d\d?) ?[月.] ?(\d\d?)[日.]?", r"\1-\2-\3", regex=True)
    return plain.str.replace(_DAY_AND_MONTH, year_first, regex=True)
