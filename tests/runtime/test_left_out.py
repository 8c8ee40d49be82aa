"""What a file holds besides its data: malformed rows, totals and units."""

import csv
import random

import openpyxl
import pytest

import sortyard
from sortyard.errors import InputError, OutputError
from sortyard.runtime.faults import explained
from sortyard.runtime.formats import delimited
from sortyard.runtime.formats.left_out import accounting
from sortyard.runtime.formats.margins import is_total, is_units
from sortyard.runtime.reading import read_side_table, read_table
from sortyard.settings.base import Reading, Settings

HEADER = ["title", "code", "price"]
ROWS = [["tea", "01.2", "1,5"], ["Total", "01.1.4", "2"], ["rye", "01.1.1", "3"], ["rice", "01.1.1", "4"]]


def read(path, **options):
    with accounting() as left_out, explained():
        frame = read_table(Reading(input=path, **options)).frame
        return [frame.columns, *map(list, frame.collect())], left_out


def rejected(path):
    with path.open(newline="") as stream:
        return [(int(row["line"]), row["row"]) for row in csv.DictReader(stream)]


@pytest.mark.parametrize("seed", range(3))
def test_every_line_is_data_or_a_reject(spark, tmp_path, seed):
    pick, text, good, bad = random.Random(seed), "id,title\n", [], []
    for at in range(60):
        line = pick.choice([f"{at},a,b", f"{at}", f'{at},"open', f'{at},"a"b']) if at % 7 == 6 else None
        if line:
            bad.append((text.count("\n") + 1, line))
        else:
            good.append([str(at), pick.choice(["plain", "two\nlines", "a, b"])])
        text += (line or '{},"{}"'.format(*good[-1])) + "\n"
    (tmp_path / "a.csv").write_text(text)
    rows, left_out = read(tmp_path / "a.csv", rejects=tmp_path / "bad.csv")
    assert (rows[1:], rejected(tmp_path / "bad.csv"), left_out.rejected) == (good, bad, len(bad))


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.jsonl", '{"a": "x"}\n{"a": \n\n{"a": "y"}\n', 2),
        ("a.jsonl", '{"a": "x"}\n{"a": "p"}{"a": "q"}\n{"a": "y"}\n', 2),
        ("a.arff", "@attribute a {x,y}\n@data\nx\nz\ny\n", 4),
    ],
)
def test_other_formats_name_the_line_or_reject_it(spark, tmp_path, name, content, line):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"line {line} of {name}.*--rejects"):
        read(tmp_path / name)
    assert read(tmp_path / name, rejects=tmp_path / "bad.csv")[0] == [["a"], ["x"], ["y"]]
    assert rejected(tmp_path / "bad.csv") == [(line, content.split("\n")[line - 1])]


def test_a_command_counts_its_rejects_and_replaces_nothing_else(home):
    (home / "a.csv").write_text("id,title\n1,a\n=2,b,c\n3,d\n")
    common = {"input": home / "a.csv", "output": home / "out.parquet", "home": home}
    (home / "mine.csv").write_text("mine")
    for name, overwrite in (("mine.csv", False), ("a.csv", True), ("out.parquet", True)):
        with pytest.raises(OutputError, match="--rejects"):
            sortyard.ingest(**common, rejects=home / name, overwrite=overwrite)
    summary = sortyard.ingest(**common, rejects=home / "bad.csv")
    assert (summary["rows"], summary["rejected"], rejected(home / "bad.csv")) == (2, 1, [(3, "'=2,b,c")])
    assert "1 malformed row" in summary["notes"][0]


@pytest.mark.parametrize("name", ["a.csv", "large.csv", "a.xlsx"])
def test_groups_units_and_totals_are_no_data(spark, tmp_path, monkeypatch, name):
    rows = [["Product", "", "Money"], HEADER, *ROWS], [HEADER, ["", "", "EUR"], *ROWS, ["Total", "", "10,5"]]
    monkeypatch.setattr(delimited, "ALWAYS_CHECKED_BYTES", 0 if name == "large.csv" else 1000)
    for content, notes in zip(rows, (0, 2), strict=True):
        book = openpyxl.Workbook()
        list(map(book.active.append, content))
        book.save(tmp_path / "a.xlsx")
        (tmp_path / name).with_suffix(".csv").write_text("".join(";".join(row) + "\n" for row in content))
        found, left_out = read(tmp_path / name)
        assert (found, len(left_out.notes)) == ([HEADER, *ROWS], notes)


def test_files_with_their_own_titles_and_totals_are_read_together(spark, tmp_path):
    for at, mark in enumerate(",,;,"):
        rows = [[f"Shop {at}"], [], HEADER[::2], ["tea", "1"], ["rye", str(at)], ["Total", str(at + 1)]]
        (tmp_path / f"{at}.csv").write_text("".join(mark.join(row) + "\n" for row in rows))
    (header, *found), left_out = read(tmp_path)
    assert (header, len(left_out.notes)) == (HEADER[::2], 4)
    assert sorted(found) == [*(["rye", str(at)] for at in range(4)), *[["tea", "1"]] * 4]


def test_rows_that_only_resemble_them_are_data():
    prices = [["tea", "2.5"], ["rye", "3"]]
    assert is_total(["Total:", "5.50"], prices, "a")
    assert not is_total(["Total", "3.5"], prices, "a")
    assert not is_total(["Total yoghurt", "9"], prices, "a")
    assert is_units(["", "-", "kg"], [["tea", "2", ""], ["rye", "3", "1"]], "a")
    assert not any(is_units(row, prices, "a") for row in (["", "n/a"], ["milk", "free"], ["", "5"]))


def test_a_value_under_no_name_far_down_is_not_lost(spark, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("id,title,\n" + f"1,{'a' * 999},\n" * 1100 + "2,b,c\n")
    for checked, cause in ((1 << 30, "line 1102.*no name"), (0, "does not fit its 2 columns.*2,b,c")):
        monkeypatch.setattr(delimited, "ALWAYS_CHECKED_BYTES", checked)
        with pytest.raises(InputError, match=cause):
            read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("encoding", "spelling"),
    [("utf-8", "{}\n{}\n"), ("utf-8-sig", "{}\r\n\r\n{}"), ("utf-16", "[\n{},\n{}\n]")],
)
def test_json_codes_keep_their_zeros(spark, tmp_path, encoding, spelling):
    objects = '{"code": 10.10, "n": 1.0, "t": "a\\": 1.50, }{"}', '{"t":"é","n":2.5,"code":10.1}'
    (tmp_path / "a.json").write_text(spelling.format(*objects), encoding)
    assert read(tmp_path / "a.json")[0] == [
        ["code", "n", "t"],
        ["10.10", 1, 'a": 1.50, }{'],
        ["10.1", 2.5, "é"],
    ]


def test_a_side_table_is_told_what_the_flags_cannot_do(spark, tmp_path):
    (tmp_path / "a.csv").write_bytes("code,title\n1,żółty\n".encode("cp1250"))
    with pytest.raises(InputError, match="--encoding is for --input alone"):
        read_side_table(Settings(), tmp_path / "a.csv")


def test_a_mended_copy_goes_when_the_command_ends(home):
    (home / "a.csv").write_text("id,title\n1,tea\n2,one,too many\n3,rye\n")
    places = {name: home / name for name in ("output", "staging")}
    assert sortyard.ingest(input=home / "a.csv", rejects=home / "bad.csv", home=home, **places)["rows"] == 2
    assert list(places["staging"].iterdir()) == []


def test_a_row_stays_although_it_is_another_files_title_or_total(spark, tmp_path):
    (folder := tmp_path / "50% [é] #1").mkdir()
    (folder / "a b.csv").write_text("Bread\nname,price\nrye,5\nbun,7\nTotal,12\n")
    (folder / "b%20.csv").write_text("Milk\nname,price\ntea,1\nBread,\nTotal,12\ncream,3\n")
    (_, *found), _ = read(folder)
    assert sorted(name for name, _ in found) == ["Bread", "Total", "bun", "cream", "rye", "tea"]
