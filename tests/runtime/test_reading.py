import csv
import datetime
import gzip
import io
import random

import openpyxl
import pandas as pd
import pytest

from sortyard.errors import InputError
from sortyard.runtime.faults import explained
from sortyard.runtime.formats import delimited
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading

HEADER = ["Réf", "product name", "code"]
ROWS = [["007", 'Żółty "ser", 5" wide', "01.10"], ["008", "two\nlines \\", "NA"], ["009", "a;b\tc", "2"]]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def read(path, **options):
    frame = read_table(Reading(input=path, **options)).frame
    return [frame.columns, *sorted(map(list, frame.collect()), key=str)]


@pytest.fixture(autouse=True)
def _spark(spark):
    pass


SAVED = {
    "plain.csv": as_csv().encode(),
    "semicolons.csv": as_csv(delimiter=";").encode(),
    "tabs.txt": as_csv(delimiter="\t").encode(),
    "windows.CSV": as_csv(lineterminator="\r\n").encode("utf-8-sig"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "unicode.txt": as_csv(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "titled.csv": as_csv([["Prices for January"], [], HEADER, *ROWS]).encode("utf-8-sig"),
    "padded.csv": as_csv([["Prices", "", ""], ["", "", ""], HEADER, *ROWS, ["", "", ""]]).encode(),
    "gaps.csv": as_csv([[], HEADER, ROWS[0], [], *ROWS[1:], []]).encode(),
    "spaced.csv": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "').encode(),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    "mixed.csv": as_csv([HEADER]).encode() + as_csv(ROWS, lineterminator="\r\n").encode(),
    "mac.csv": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "trailing.csv": as_csv([[*row, ""] for row in (HEADER, *ROWS)]).encode(),
    "odd [1] {name}.csv": as_csv().encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_users_save_it(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert read(tmp_path / name) == [HEADER, *ROWS]


@pytest.mark.parametrize("seed", range(6))
def test_random_fields_survive(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(delimited, "ALWAYS_CHECKED_BYTES", 0)
    pick, pieces = (
        random.Random(seed),
        ["a", "é", "茶", '"', ",", ";", " ", "\\", "#", "'", *["\n"] * (seed % 2)],
    )
    rows = [[str(at), *("x" + "".join(pick.choices(pieces, k=6)) for _ in "ab")] for at in range(40)]
    (tmp_path / "a.csv").write_text(as_csv([HEADER, *rows], delimiter=",;\t"[seed % 3]))
    assert read(tmp_path / "a.csv") == [HEADER, *sorted(rows, key=str)]


def test_tabs_with_stray_quotes_far_down_and_a_null_character(tmp_path):
    rows = [[f"{at:04d}", "a\0b"] for at in range(500)] + [["0500", '"half'], ["0501", '"quoted" text']]
    (tmp_path / "a.txt").write_text("".join("\t".join(row) + "\n" for row in rows))
    assert read(tmp_path / "a.txt", columns="id,text") == [["id", "text"], *rows]


def test_parquet_json_lines_and_pandas(tmp_path):
    table = pd.DataFrame(ROWS, columns=HEADER)
    table.to_parquet(tmp_path / "a.parquet")
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert read(tmp_path / "a.parquet") == read(table) == [HEADER, *ROWS]
    names, *rows = read(tmp_path / "a.jsonl")
    assert pd.DataFrame(rows, columns=names)[HEADER].to_numpy().tolist() == ROWS


@pytest.mark.parametrize("save", ["to_parquet", "to_json"])
def test_subfolders_are_read_and_their_names_stay_text(tmp_path, save):
    options = {"orient": "records", "lines": True} if save == "to_json" else {}
    for folder in ("plain", "plain/deeper", "parts/code=01.10", "parts/code=007"):
        (tmp_path / folder).mkdir(parents=True)
        getattr(pd.DataFrame({"t": [folder[-1]]}), save)(tmp_path / folder / f"a.{save[3:]}", **options)
    assert read(tmp_path / "plain") == [["t"], ["n"], ["r"]]
    assert read(tmp_path / "parts") == [["t", "code"], ["0", "01.10"], ["7", "007"]]


def test_times_as_pandas_writes_them(tmp_path):
    moment = pd.to_datetime(["2027-01-04 09:30:01.000002"])
    pd.DataFrame({"seen at": moment, "utc": moment.tz_localize("UTC")}).to_parquet(tmp_path / "a.parquet")
    _, (naive, instant) = read(tmp_path / "a.parquet")
    assert (naive, instant.timestamp()) == (moment[0], moment[0].timestamp())


def test_a_relative_path_follows_the_present_folder(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("text,spam\n" + "x,spam\n" * 4)
    monkeypatch.chdir(tmp_path)
    assert read("a.csv") == [["text", "spam"], *[["x", "spam"]] * 4]
    for missing in ("2027.01", "a.b.c", "a:b.csv"):
        with pytest.raises(InputError, match="no file or table"):
            read(missing)


def test_odd_frames(spark):
    assert read_table(Reading(input=spark.sql("select 1 a, null `b.c`"))).frame.dtypes[1] == ("b.c", "string")
    for frame, cause in ((pd.DataFrame({"a": []}), "no rows"), (spark.sql("select 1 a, 2 A"), "Two columns")):
        with pytest.raises(InputError, match=cause):
            read(frame)


def test_a_folder_whose_files_order_their_columns_differently(tmp_path):
    (tmp_path / "a.csv").write_text(as_csv([HEADER, ROWS[0]]))
    (tmp_path / "b.csv").write_text(as_csv([row[::-1] for row in (HEADER, *ROWS[1:])], delimiter=";"))
    assert read(tmp_path) == read(tmp_path / "*.csv") == [HEADER, *ROWS]


def test_a_workbook_gives_what_its_cells_show(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Prices"],
        [],
        HEADER,
        [7, datetime.datetime(2027, 1, 4), 1.1],
        [5901234123457, "a\nb", 2.5],
    ):
        book.active.append(row)
    book.active["A4"].number_format, book.active["C4"].number_format = "000", "00.00"
    book.save(tmp_path / "a.xlsx")
    expected = [HEADER, ["007", "2027-01-04", "01.10"], ["5901234123457", "a\nb", "2.5"]]
    assert read(tmp_path / "a.xlsx") == expected
    book.create_sheet("Notes").append(["see above"])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == expected
    book["Notes"].append(["a second", "table"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", sheet="sheet") == expected


def test_the_flags_for_what_a_file_cannot_tell(tmp_path):
    (tmp_path / "a.csv").write_bytes(as_csv(ROWS).encode("cp1250"))
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path / "a.csv")
    assert read(tmp_path / "a.csv", encoding="windows-1250", columns=HEADER) == [HEADER, *ROWS]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,title\n", "no rows"),
        ("a.csv", "id,title\n1,a\n2,b,c\n3,d\n", "line 3 of a.csv"),
        ("a.csv", 'id,title\n1,"open\n2,b\n', "line 2 of a.csv"),
        ("a.csv", "1,milk\n2,tea\n", "no header"),
        ("a.csv", "ham,see you at six\nham,b\nspam,c\nham,d\nham,e\n", "no header"),
        ("_a.csv", "id,title\n1,a\n", "Rename it"),
        ("a.parquet", "id,title", "not a whole Parquet file"),
        ("a.jsonl", '{"id": 1}\n{"id"\n', "JSON"),
        ("a.csv.gz", "id,title", "cannot be unpacked"),
        ("a.xlsx", "id,title", "not a workbook"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=cause), explained():
        read(tmp_path / name)
