"""A run that stops between two commits is finished by whoever next opens one of its tables."""

from dataclasses import replace

import pytest

from sortyard.errors import OutputError
from sortyard.runtime.delta import DeltaTable
from sortyard.runtime.files import Location
from sortyard.runtime.together import together
from sortyard.runtime.writing import Destination


def stop():
    raise KeyboardInterrupt


def write_two(spark, folder, rows, stops_at=None, period=None, column="id"):
    with together() as writes:
        for name in ("first", "second"):
            destination = Destination(str(folder / name), "score", False, period=period)
            prepared = destination.prepare(spark.range(rows).toDF(column))
            writes.add(replace(prepared, commit=stop) if name == stops_at else prepared)


def ids(folder, name):
    return sorted(row[0] for row in DeltaTable.at(Location(str(folder / name))).read().collect())


def test_the_second_commit_is_made_for_a_new_table_and_for_new_columns(spark, tmp_path):
    for rows, column in ((1, "id"), (2, "the id")):
        with pytest.raises(KeyboardInterrupt):
            write_two(spark, tmp_path, rows, "second", column=column)
        assert ids(tmp_path, "second") == list(range(rows))
    assert list(tmp_path.glob("*/_sortyard/*.json")) == []


def test_a_run_counts_from_its_first_commit_and_replaces_only_its_period(spark, tmp_path):
    write_two(spark, tmp_path, 1, period="2027-01")
    for stops_at, expected in (("first", [0]), ("second", [0, 0, 1])):
        with pytest.raises(KeyboardInterrupt):
            write_two(spark, tmp_path, 2, stops_at, period="2027-02")
        assert ids(tmp_path, "first") == expected
        assert spark.read.format("delta").load(str(tmp_path / "second")).count() == len(expected)


def test_nothing_is_committed_if_the_last_table_was_overtaken(spark, tmp_path):
    first, second = (Destination(str(tmp_path / name), "score", False) for name in ("first", "second"))
    prepared = [first.prepare(spark.range(2)), second.prepare(spark.range(2))]
    second.write(spark.range(1))
    with pytest.raises(OutputError, match="Another run changed"), together() as writes:
        writes.waiting.extend(prepared)
    assert DeltaTable.at(first.location) is None
