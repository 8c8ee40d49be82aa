"""Through `ingest`: what is written comes back unchanged, and nothing is replaced by accident."""

import json

import openpyxl
import pandas as pd
import pytest

import sortyard
from sortyard.errors import OutputError
from sortyard.runtime.files import Location
from sortyard.runtime.reading import read_table
from sortyard.runtime.writing import Destination
from sortyard.settings.base import Reading

TABLE = pd.DataFrame(
    {"Réf (id)": ["007", "008"], "a.b `c`": ['two\n"lines"', "\x07 _x0041_"], "n": ["-1,5", None]}
)


def read(path):
    return read_table(Reading(input=path)).frame.toPandas().sort_values("Réf (id)", ignore_index=True)


@pytest.mark.parametrize("name", ["it's a table", "out.parquet", "out.csv", "out.xlsx"])
def test_names_and_fields_survive_and_are_not_replaced(home, name):
    TABLE.to_csv(home / "in.csv", index=False)
    assert sortyard.ingest(input=home / "in.csv", output=home / name, home=home)["rows"] == 2
    with pytest.raises(OutputError, match="--overwrite"):
        sortyard.ingest(input=TABLE[:1], output=home / name, home=home)
    pd.testing.assert_frame_equal(read(home / name), TABLE)
    sortyard.ingest(input=TABLE[:1], output=home / name, home=home, overwrite=True)
    pd.testing.assert_frame_equal(read(home / name), TABLE[:1])


def test_periods_are_kept_apart_in_a_stamped_table(home):
    common = {"output": home / "prices", "home": home}
    sortyard.ingest(input=TABLE, period="2027-01", **common)
    sortyard.ingest(input=TABLE, period="2027-02", **common)
    for refused, cause in (({"period": "2027-01"}, "already holds"), ({}, "holds periods")):
        with pytest.raises(OutputError, match=cause):
            sortyard.ingest(input=TABLE, **refused, **common)
    sortyard.ingest(input=TABLE[:1].assign(more="x"), period="2027-01", overwrite=True, **common)
    assert read(home / "prices").period.value_counts().to_dict() == {"2027-02": 2, "2027-01": 1}
    properties = read_table(Reading(input=home / "prices")).delta.properties
    assert (properties["sortyard.kind"], properties["sortyard.format"]) == ("ingest", "1")


def test_a_folder_of_other_files_is_never_replaced(home):
    with pytest.raises(OutputError, match="folder with other files"):
        sortyard.ingest(input=TABLE, output=home, home=home, overwrite=True)


@pytest.mark.parametrize("name", ["table", "out.parquet", "out.csv"])
def test_a_failed_write_leaves_what_was_there(spark, tmp_path, name):
    frame, uri = spark.createDataFrame(TABLE), str(tmp_path / name)
    Destination(uri, "score", False).write(frame)
    with pytest.raises(Exception, match="half way"):
        Destination(uri, "score", True).write(frame.selectExpr("*", "string(raise_error('half way')) as x"))
    pd.testing.assert_frame_equal(read(uri), TABLE)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_formula_stays_text_in_a_spreadsheet(spark, tmp_path):
    frame = spark.createDataFrame([("=1+1", "-5", ["x"])], ["=a", "b", "c"])
    for name in ("out.csv", "out.xlsx"):
        Destination(str(tmp_path / name), "score", False).write(frame)
    assert (tmp_path / "out.csv").read_text().splitlines() == ["'=a,b,c", '\'=1+1,-5,"[""x""]"']
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=1+1", "s"),
        ("-5", "s"),
        (json.dumps(["x"]), "s"),
    ]


def test_an_output_that_was_moved_aside_comes_back_if_the_new_one_is_lost(spark, tmp_path):
    frame, uri = spark.createDataFrame(TABLE), str(tmp_path / "out.parquet")
    Destination(uri, "score", False).write(frame)
    prepared = Destination(uri, "score", True).prepare(frame.limit(1))
    Location(str(next(tmp_path.glob("*.tmp")) / "new")).delete()
    with pytest.raises(Exception, match="new"):
        prepared.commit()
    pd.testing.assert_frame_equal(read(uri), TABLE)
