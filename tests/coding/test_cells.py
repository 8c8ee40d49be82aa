import pandas as pd
import pytest

from sortyard.coding.cells import as_moment, as_number
from sortyard.errors import InputError
from sortyard.runtime.faults import explained


def column(spark, values):
    return spark.createDataFrame(pd.DataFrame({"v": values}))


@pytest.mark.parametrize(
    "values",
    [
        ["9", "10,5", "1 200"],
        ["2027-01-09", "2027-01-10 08:00", "2027-02-01"],
        ["1/9/2027", "1/31/2027", "2/1/2027"],
        ["02/01/2027", "03/01/2027", "11/01/2027"],
        ["9 Jan 2027", "2027/01/10", "February 1, 2027"],
    ],
)
def test_moments_sort(spark, values):
    frame = column(spark, values[::-1])
    moments = frame.select(as_moment(frame, "V"), "v").collect()
    assert [row.v for row in sorted(moments)] == values


@pytest.mark.parametrize(
    ("values", "cause"), [(["01/02/2027", "02/01/2027"], "month first"), (["2027-01-01", "soon"], "'soon'")]
)
def test_moments_with_no_sure_order_are_refused(spark, values, cause):
    with pytest.raises(InputError, match=cause):
        as_moment(column(spark, values), "v")


def test_numbers_are_read_unless_they_could_be_two(spark):
    frame = column(spark, ["1,234.5", "1.234,5", "€ 1 234,50", "n/a"])
    assert [row[0] for row in frame.select(as_number(frame, "v")).collect()] == [1234.5] * 3 + [None]
    with pytest.raises(InputError, match="'1,234'"), explained():
        (frame := column(spark, ["1,234"])).select(as_number(frame, "v")).collect()
