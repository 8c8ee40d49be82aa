import datetime
import random

import pandas as pd
import pytest

from sortyard.errors import InputError
from sortyard.runtime.dates import looks_like_dates, parse_dates, read_dates

SPELLINGS = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d.", "%Y年%m月%d日", "%d.%m.%Y", "%d. %m. %Y", "%d/%m/%Y",
    "%d/%m/%y", "%d-%m-%Y 00:00", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT00:00:00Z",
    "%Y-%m-%d 02:00:00+02:00", "%d/%m/%Y 12:00 AM", " %Y-%m-%d 00:00:00.000 ", "%d%b%Y",
]  # fmt: skip


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_days(spelling):
    chance = random.Random(0)
    days = [datetime.datetime(1990, 1, 1) + datetime.timedelta(chance.randrange(15000)) for _ in range(60)]
    texts = pd.Series([day.strftime(spelling) for day in days])
    assert looks_like_dates(texts)
    assert parse_dates(texts, day_first=True).tolist() == days


def test_numbers_in_a_date_column_are_dates_and_fragments_are_not():
    read = parse_dates(pd.Series(["2027", "20270304", "46450", "10:30", "May", "today", "2027-13-01"]), True)
    assert read.astype(str).tolist() == ["2027-01-01", "2027-03-04", "2027-03-04", *["NaT"] * 4]


@pytest.mark.parametrize(
    "values",
    [
        ["2019", "2020"],
        ["20270304"],
        ["01.1.8"],
        ["01.11.12"],
        ["1.5"],
        ["Mars 2000 g"],
        ["10-19"],
        [None],
        [],
    ],
)
def test_numbers_codes_and_titles_are_not_dates(values):
    assert not looks_like_dates(pd.Series(values))


def days_of(spark, *texts):
    frame = spark.createDataFrame(pd.DataFrame({"sold.on": texts}))
    return [row[0] and f"{row[0]:%m-%d}" for row in frame.select(read_dates(frame, "sold.on")).collect()]


def test_the_column_decides_the_order(spark):
    assert days_of(spark, "03/04/2027", "13/04/2027", "2027-03-04", None) == ["04-03", "04-13", "03-04", None]
    assert days_of(spark, "03/04/2027", "04/13/2027", "soon") == ["03-04", "04-13", None]
    assert days_of(spark, "03.04.2027") == ["04-03"]
    assert days_of(spark, datetime.date(2027, 3, 4)) == ["03-04"]


@pytest.mark.parametrize(
    ("others", "cause"), [([], "does not tell"), (["13/1/27", "1/13/27"], "both orders")]
)
def test_an_ambiguous_column_is_refused(spark, others, cause):
    with pytest.raises(InputError, match=f"'03/04/2027' in 'sold.on'.*{cause}"):
        days_of(spark, "03/04/2027", *others)
