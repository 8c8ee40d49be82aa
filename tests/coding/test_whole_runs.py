"""A run counts whole or not at all, whoever else writes and wherever it stops."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from sortyard.errors import OutputError
from sortyard.runtime.files import Location
from sortyard.runtime.journal import Journal
from sortyard.runtime.writing import Destination


def test_an_output_that_fails_leaves_the_ledger_as_it_was(office):
    given = {"model": "food", "id": "id", "output": office.folder / "prices"}
    month = pd.DataFrame({"id": ["1"], "title": ["rye loaf"], "price": [1.5]})
    office.run("score", input=month, period="2027-01", **given)
    files = sorted(office.ledger.glob("*.parquet"))
    with pytest.raises(OutputError, match="type differs"):
        office.run("score", input=month.assign(id="2", price=True), period="2027-02", **given)
    assert office.rows()["product"].tolist() == ["1"]
    assert sorted(office.ledger.glob("*.parquet")) == files


def test_two_writers_take_turns(office):
    def score(own):
        office.spark._jvm.SparkSession.setActiveSession(office.spark._jsparkSession)
        return office.score({"both": "rye loaf", own: "cheddar"}, "2027-01")[0]["new"]

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(score, "ab")) == [1, 2]
    assert sorted(office.rows()["product"]) == ["a", "b", "both"]


def test_with_no_lock_the_later_of_two_commits_is_refused(spark, tmp_path):
    location = Location(str(tmp_path / "journal"))
    for entry in (1, 2):
        opened = Journal.at(location, "ledger")
        first, second = (
            opened.prepare(spark.range(1), lambda by=by: {"by": by}) for by in ("first", "second")
        )
        first.commit()
        with pytest.raises(OutputError, match="Another run changed"):
            second.commit()
        assert Journal.at(location, "ledger").table.read().count() == entry
    with pytest.raises(OutputError, match="Another run changed"):
        opened.prepare(spark.range(1), dict)
    assert [record["by"] for record in Journal.at(location, "ledger").records()] == ["first", "first"]


def test_the_files_of_a_run_that_died_are_not_in_the_way(spark, tmp_path):
    uri = str(tmp_path / "table")
    Destination(uri, "score", False, period="2027-01").prepare(spark.range(5))
    Destination(uri, "score", False, period="2027-01").write(spark.range(2))
    assert spark.read.format("delta").load(uri).count() == 2
