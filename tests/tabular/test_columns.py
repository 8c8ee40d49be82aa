"""Which columns are inputs, how their cells are read, and what kind of label there is."""

import numpy as np
import pandas as pd
import pytest

from made_up_tables import table
from sortyard.coding.made_up import CLASSES, catalogue
from sortyard.errors import InputError
from sortyard.runtime.dates import are_serial_dates
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading
from sortyard.settings.learning import Columns
from sortyard.tabular import roles
from sortyard.tabular.inputs import CATEGORIES, NUMBERS, Inputs
from sortyard.tabular.labels import blank_labels, find_task, label_value
from sortyard.tabular.numbers import decimal_commas, numbers
from sortyard.tabular.preparation import category_codes, known_categories
from sortyard.tabular.roles import choose_inputs

ROWS = catalogue(300).dropna()


def read_numbers(frame):
    values = numbers(frame, frame.columns, decimal_commas(frame, frame.columns))
    return [row[0] for row in frame.select(values).collect()]


def test_without_text_the_useful_columns_are_chosen(spark):
    count = np.arange(len(ROWS))
    more = {
        "class name": [CLASSES[code][0] for code in ROWS.code],
        "ref": "A-" + ROWS.id,
        "line": count + 1,
        "unit": "each",
        "blank": " ",
        "note": ROWS.title,
        "recalled": np.where(count < 3, "yes", "no"),
        "postcode": np.where(count % 2, "01234", "98765"),
        "seen": [f"{1 + each % 28} Jan 2027" for each in count],
    }
    inputs, left_out = choose_inputs(spark.createDataFrame(ROWS.assign(**more)), "CODE", Columns(drop="note"))
    assert (inputs.text, inputs.numbers, inputs.dates) == (["title"], ["price"], ["seen"])
    assert inputs.categories == ["shop", "recalled", "postcode"]
    assert left_out == {
        **dict.fromkeys(["id", "ref", "line"], "an identifier"),
        **dict.fromkeys(["unit", "blank"], "empty or constant"),
        "class name": "restates the label",
    }


def test_copied_records_do_not_make_every_column_restate_a_quantity(spark):
    rows = pd.concat([table(60)] * 4).assign(id=range(240), cents=lambda rows: rows.price * 100)
    inputs, left_out = choose_inputs(spark.createDataFrame(rows), "price", Columns())
    assert (left_out, inputs.copies) == ({"id": "an identifier", "cents": "restates the label"}, True)


def test_rows_of_few_categories_are_equal_by_chance(spark):
    rows = table(400).assign(big=lambda rows: rows["the.size"] > 5, odd=lambda rows: rows.noise > 0)
    frame = spark.createDataFrame(rows)
    assert not choose_inputs(frame, "grade", Columns(features="colour,big,odd")).inputs.copies


def test_a_rare_value_outside_the_sample_keeps_its_column(spark, monkeypatch):
    monkeypatch.setattr(roles, "SAMPLE_ROWS", 30)
    rows = table(3000).assign(rare=np.arange(3000) == 7, same=1)
    assert choose_inputs(spark.createDataFrame(rows), "price", Columns()).left_out == {
        "same": "empty or constant"
    }


def test_columns_that_only_look_useless_or_like_text_are_kept(spark):
    count = np.arange(120)
    rows = pd.DataFrame(
        {
            "kind": np.array(["bird", "fish", "frog"])[count % 3],
            "feathers": count % 3 == 0,
            "store_id": count % 4,
            "year": 1900 + count,
            "ticked": np.where(count % 7, None, "1"),
            "answer": np.where(count % 2, "Yes, I have done this before", "No, I have never done this"),
            "notes": np.where(count, None, "called back twice"),
        }
    )
    inputs, left_out = choose_inputs(spark.createDataFrame(rows), "kind", Columns())
    assert (left_out, inputs.text, inputs.numbers) == ({}, [], ["year"])


def test_what_a_relisted_house_keeps_does_not_restate_its_price(spark):
    rows = pd.concat([table(40).assign(day=pd.Timestamp(2026, month, 1)) for month in (1, 2, 3)])
    assert choose_inputs(spark.createDataFrame(rows), "price", Columns()).left_out == {}


def test_a_batch_that_does_not_tell_is_read_as_the_training_file_was(spark):
    cells = pd.DataFrame(
        {"n": ["1.200", "950", "1.234,5"], "day": ["03/04/2027", "12/31/2027", "01/01/2027"]}
    )
    inputs, _ = choose_inputs(spark.createDataFrame(cells), None, Columns())
    batch = spark.createDataFrame([("1.200", "03/04/2027"), ("1", "soon")], ["N", "DAY"])
    assert inputs.transform(batch).head()[NUMBERS] == [
        1200,
        (pd.Timestamp("2027-03-04") - pd.Timestamp(0)).days,
    ]
    assert inputs.unreadable_numbers(batch) == {"DAY": 1}


def test_a_workbooks_days_are_dates_under_the_name_of_a_date(spark):
    days = [str(46_388 + each) for each in range(30)]
    frame = spark.createDataFrame(pd.DataFrame({"Sale date": days, "updates": [days[0], days[9]] * 15}))
    inputs, left_out = choose_inputs(frame, None, Columns())
    assert (inputs.numbers, inputs.dates, left_out) == (["updates"], ["Sale date"], {})
    assert inputs.pack(frame).head()[NUMBERS] == [46_388, (pd.Timestamp("2027-01-01") - pd.Timestamp(0)).days]


@pytest.mark.parametrize("name", ["salary_to_date", "Sales to date", "paidToDate"])
def test_an_amount_to_date_is_no_date(name):
    assert not are_serial_dates(name, pd.Series(["46388", "52000"]))


def test_full_width_decimal_commas_are_judged_like_any_others(spark):
    assert read_numbers(spark.createDataFrame([("１，５",), ("１，２５０",)], ["n"])) == [[1.5], [1.25]]


def test_a_category_is_known_however_it_is_typed(spark):
    typed = ["café", " CAFE\u0301", "Ｃａｆé", "Café.", "cafe", "."]
    frame, inputs = spark.createDataFrame(pd.DataFrame({"shop": typed})), Inputs(categories=["shop"])
    cells = np.array([row[CATEGORIES] for row in inputs.transform(frame).collect()], object)
    assert known_categories(cells) == [[".", "cafe", "café"]]
    assert category_codes(cells, [["café"]]).ravel().tolist() == [0, 0, 0, 0, -1, -1]
    assert inputs.unseen_categories(frame, [["café"]]) == {"shop": 2}


def test_na_is_no_label_unless_the_labels_are_such_codes():
    assert blank_labels(["yes", "no", "none", "NA", "?"]) == {"NA", "?"}
    assert blank_labels(["EU", "NA", "APAC"]) == set()


def test_the_label_is_never_an_input(spark):
    with pytest.raises(InputError, match="names the label"):
        choose_inputs(spark.createDataFrame(ROWS), "code", Columns(text="title,Code"))


def test_numbers_are_read_as_their_column_writes_them(spark):
    cells = {
        "point": ["1,234", "1,234.5", "-.5", "1.234", "２e3", "1d"],
        "comma": ["1,234", "1.234,5", "€ 3,50", "1.234", "1\u00a0234", "n/a"],
    }
    frame = spark.createDataFrame(pd.DataFrame(cells).assign(typed=[1.234, np.inf, np.nan, 0, 1e-7, 5]))
    found = np.array(read_numbers(frame)).T
    expected = [
        [1234, 1234.5, -0.5, 1.234, 2000, np.nan],
        [1.234, 1234.5, 3.5, 1234, 1234, np.nan],
        [1.234, np.nan, np.nan, 0, 1e-7, 5],
    ]
    np.testing.assert_array_equal(found, expected)


def test_a_csv_file_of_forty_numbers_is_read(spark, tmp_path):
    """With Spark's constraint propagation on, planning this doubles in cost with each column."""
    rows = pd.DataFrame(np.arange(120).reshape(3, 40) / 4).add_prefix("x")
    rows.to_csv(tmp_path / "wide.csv", index=False, sep=";", decimal=",")
    frame = read_table(Reading(input=tmp_path / "wide.csv", home=tmp_path)).frame
    assert read_numbers(frame) == rows.values.tolist()


def test_a_comma_that_may_mark_thousands_is_refused(spark):
    with pytest.raises(InputError, match="decimals or thousands"):
        read_numbers(spark.createDataFrame([("1,234",), ("12",)], ["n"]))


@pytest.mark.parametrize(("size", "price"), [("3.5", 1234), ("3,5", 1.234)])
def test_a_label_that_does_not_tell_is_read_as_the_inputs_are(spark, size, price):
    frame = spark.createDataFrame(pd.DataFrame({"size": [size], "price": ["1,234"]}))
    value = label_value(frame, "price", Inputs(numbers=["size"]).judged(frame))
    assert frame.select(value).head()[0] == price


CODES = [f"{10 + each % 30}.71" for each in range(120)]


@pytest.mark.parametrize(
    ("labels", "typed", "from_text", "task"),
    [
        ([str(each % 5) for each in range(60)], False, False, "classification"),
        ([f"0{each % 30}" for each in range(120)], False, False, "classification"),
        ([str(18 + each % 40) for each in range(200)], False, False, "regression"),
        ([f"{each},5" for each in range(60)], False, True, "regression"),
        (CODES, True, True, "classification"),
        (CODES, False, False, None),
        ([each % 40 for each in range(200)], True, True, None),
    ],
)
def test_the_kind_of_label(spark, labels, typed, from_text, task):
    frame = spark.createDataFrame(pd.DataFrame({"y": labels}))
    if task:
        assert find_task(frame, "y", typed, from_text) == task
    else:
        with pytest.raises(InputError, match="--task"):
            find_task(frame, "y", typed, from_text)
