"""The review file, out and back, and the audit that it feeds."""

import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from sortyard.coding.ledger import Ledger
from sortyard.coding.made_up import catalogue, taxonomy
from sortyard.errors import InputError

EAN = "5901234123457"
AWKWARD = {"007": "=1+1 drill", "7": "@hiking socks", EAN: "USB-C cable 2m", "=A1": "USB-C Cable 3 m"}


def edit(path, change):
    """Change a workbook's rows, which `change` gets as dicts of cells."""
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.worksheets[0].rows
    change([{name.value: cell for name, cell in zip(header, row, strict=True)} for row in rows])
    workbook.save(path)


def through_libreoffice(path, suffix):
    command = [shutil.which("soffice"), f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"]
    command += ["--headless", "--convert-to", suffix, "--outdir", path.parent / "saved", path]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return path.parent / "saved" / f"{path.stem}.{suffix}"


def test_a_workbook_comes_back_from_libreoffice_and_gives_the_audit(office, open_report):
    month = catalogue(300).set_index("id")
    _, scored = office.score(
        month.title.to_dict() | AWKWARD | {"x": "<script>alert(1)</script> pita"}, "2027-01"
    )
    office.run("review_import", input=office.file("id,label\n7,\n"), taxonomy=taxonomy())
    path = office.folder / "review.xlsx"
    exported = office.run("review_export", output=path, audit=40)
    assert (exported["queue"], exported["audit"]) == ((scored.status == "review").sum(), 40)
    expected = {}

    def fill(rows):
        by_id = {row["id"].value: row for row in rows}
        assert by_id[EAN]["group"].value == by_id["=A1"]["group"].value != by_id["007"]["group"].value
        audit = [row for row in rows if row["reason"].value == "audit"]
        for row in audit[:36]:
            row["confirm"].value, expected[row["id"].value] = "yes", row["prediction"].value
        for row in (*audit[36:39], by_id["007"], by_id[EAN], by_id["=A1"]):
            code = "01.10" if row["prediction"].value != "01.10" else "01.20"
            row["label"].value = expected[row["id"].value] = code
        by_id["7"]["label"].value, expected["7"] = "05.20 – Biscuits", "05.20"
        upside_down = [[(cell.value, cell.data_type) for cell in row.values()] for row in reversed(rows)]
        for row, cells in zip(rows, upside_down, strict=True):
            for cell, content in zip(row.values(), cells, strict=True):
                cell.value, cell.data_type = content

    edit(path, fill)
    saved = through_libreoffice(path, "xlsx")
    workbook = openpyxl.load_workbook(saved)
    assert [cell.data_type for row in workbook.active.rows for cell in row if cell.value == "=1+1 drill"] == [
        "s"
    ]
    assert "Codes!$A$1:$A$24" in [check.formula1 for check in workbook.active.data_validations.dataValidation]

    imported = office.run("review_import", input=saved, reviewer="A")
    assert (imported["confirmed"], imported["corrected"]) == (36, 7)
    before = office.rows()
    assert before[before.decided_by == "person"].set_index("product").code.to_dict() == expected
    assert office.run("review_import", input=path)["imported"] == 0
    pd.testing.assert_frame_equal(office.rows(), before)

    office.score(catalogue(300, month=2), "2027-02")
    audited = office.run("audit")
    assert (audited["checked"], audited["precision"]) == (39, 36 / 39)
    assert (audited["low"], audited["high"]) == pytest.approx((0.7913, 0.9838), abs=1e-4)
    assert [(period["rows"], period["new"]) for period in audited["periods"]] == [(305, 305), (300, 30)]
    assert 0 < audited["periods"][1]["shift"] < 0.1
    page = open_report(audited["report"])
    assert page.inner_text("#interval") == "79.1%–98.4%"
    assert page.locator("#errors tr").count() == 4
    assert "1 of the sample's 40 rows" in page.inner_text(".note")


def test_a_csv_file_comes_back_with_its_guards_or_as_numbers(office):
    turnover = pd.DataFrame({"id": [*AWKWARD, "0042"], "turnover": ["1", "2", "3", "9 000,5", "0"]})
    office.score(AWKWARD | {"0042": "LED television", "gone": "lawn mower"})
    path = office.folder / "review.csv"
    office.run("review_export", output=path, input=turnover, weight="turnover")
    rows = pd.read_csv(path, dtype=str).set_index("id")
    assert (rows.index[0], rows.title["007"], len(rows)) == ("'=A1", "'=1+1 drill", 5)

    rows["label"] = pd.Series({"'=A1": "01.20", "007": "1.1", EAN: "2,3"})
    as_excel_saves = rows.rename({"007": "7", EAN: "5.90123E+12"}).reset_index()
    office.run("review_import", input=office.file(as_excel_saves))
    assert "id 42 as 0042" in office.decide({"42": "03.10"})["notes"][0]
    theirs = office.rows().query("decided_by == 'person'").set_index("product").code
    assert theirs.to_dict() == {"=A1": "01.20", "007": "01.10", EAN: "02.30", "0042": "03.10"}

    with pytest.raises(
        InputError, match=r"(?s)row 4 \(id 'nobody'\).*row 3 \(id '007'\): unknown code '01.1'"
    ):
        office.decide({"7": "01.10", "007": "01.1", "nobody": "01.10"})
    assert len(office.rows()) == 10


def test_conflicts_stale_files_and_codes_that_the_model_never_saw(office):
    office.score({"a": "drill", "b": "socks", "c": "cable"})
    path = office.folder / "review.xlsx"
    office.run("review_export", output=path)
    edit(
        path, lambda rows: [setattr(row["label"], "value", "01.10") for row in rows if row["id"].value == "a"]
    )
    office.score({"a": "Bosel cheddar 250g"})
    assert office.run("review_import", input=path)["stale"] == 1

    first = office.file("id,label\nb,01.10\n")
    office.run("review_import", input=first)
    codes = pd.concat([taxonomy(), pd.DataFrame([{"code": "05.90", "title": "Gum", "parent": "05"}])])
    conflicts = office.run(
        "review_import", input=office.file("id,label\nb,05.90\nc,02.10\nc,02.20\n"), taxonomy=codes
    )
    assert conflicts["conflicts"] == [
        {"id": "b", "earlier": "01.10", "now": ["05.90"]},
        {"id": "c", "earlier": None, "now": ["02.10", "02.20"]},
    ]
    assert "--again" in office.run("review_import", input=first)["notes"][0]

    _, rows = office.score({"a": "Bosel cheddar 250g", "b": "socks", "c": "cable"})
    assert rows.status.to_dict() == {"a": "review", "b": "auto", "c": "review"}
    assert rows.prediction_title[["a", "b"]].tolist() == ["Bread", "Gum"]
    theirs = office.rows().query("cause in ('review', 'conflict')")
    assert sorted(theirs.code) == ["01.10", "01.10", "02.10", "02.20", "05.90"]
    learned = Ledger.at(str(office.ledger)).human_decisions().collect()
    assert sorted(map(tuple, learned)) == [("drill", "01.10"), ("socks", "05.90")]


def test_a_file_that_only_agreed_changes_nothing_the_second_time(office):
    office.score({"a": "drill"})
    office.decide({"a": "01.10"})
    agreeing = office.file("id,label\na,01.10\n")
    office.run("review_import", input=agreeing)
    office.decide({"a": "01.20"})
    assert office.run("review_import", input=agreeing)["imported"] == 0
    assert office.codes().prediction["a"] == "01.20"


def test_a_correction_in_the_wrong_column_is_refused(office):
    office.score({"a": "Bosel cheddar", "b": "Verdo rye loaf"})
    rows = office.file("id,prediction,confirm,label\na,02.20,yes,\nb,01.10,no,\n")
    with pytest.raises(InputError, match=r"(?s)'b'.*goes under label.*'a'.*changed to '02.20'"):
        office.run("review_import", input=rows)
