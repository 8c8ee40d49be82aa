"""Files past a stated limit are refused with little memory and processor time."""

import gzip
import io
import resource
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest

from sortyard.errors import InputError, SettingsError
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading, read_yaml

SHEET = "xl/worksheets/sheet1.xml"


@contextmanager
def capped(error, cause):
    """Expect a refusal while this process may grow by 500 MB; reading the file whole would take minutes."""
    before, started = resource.getrlimit(resource.RLIMIT_AS), time.process_time()
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (500 << 20), before[1]))
    try:
        with pytest.raises(error, match=cause):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert time.process_time() - started < 20


def sheet(rows, prolog=""):
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'{prolog}<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
WORKBOOKS = {
    "for each packed byte": lambda: (SHEET, sheet(f"<row>{'<c/>' * 5_000_000}</row>")),
    "bytes in xl/styles.xml": lambda: ("xl/styles.xml", "<a/>" * 5_000_000),
    "1,048,575 rows": lambda: (SHEET, sheet('<row r="2000000000"><c><v>1</v></c></row>')),
    "10,000 columns": lambda: (SHEET, sheet('<row r="1"><c r="XFD1"><v>1</v></c></row>')),
    "not a workbook": lambda: (
        SHEET,
        sheet("<row><c><v>&e9;</v></c></row>", f'<!DOCTYPE worksheet [<!ENTITY e0 "12345">{ENTITIES}]>'),
    ),
}


@pytest.mark.parametrize("cause", WORKBOOKS)
def test_a_workbook(spark, tmp_path, cause):
    openpyxl.Workbook().save(empty := io.BytesIO())
    with (
        zipfile.ZipFile(empty) as old,
        zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as new,
    ):
        parts = {name: old.read(name) for name in old.namelist()} | dict([WORKBOOKS[cause]()])
        for name, content in parts.items():
            new.writestr(name, content)
    with capped(InputError, cause):
        read_table(Reading(input=tmp_path / "a.xlsx"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.arff.gz",
            lambda: b"@attribute a real\n" * 5000 + b"@data\n" + b"{}\n" * 10**6,
            "20,000,000 cells",
        ),
        ("a.arff.gz", lambda: b"1," * 10**7, "characters on a line"),
        ("a.csv.gz", lambda: b"a," * 10**5, "10,000 columns"),
    ],
)
def test_a_text_file(spark, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(gzip.compress(content(), 1))
    with capped(InputError, cause):
        read_table(Reading(input=tmp_path / name))


def test_a_wide_file_within_the_limit_is_read(spark, tmp_path):
    names = [f"n{at}" for at in range(700)]
    (tmp_path / "a.csv").write_text("Title\n\n" + ",".join(names) + "\n" + ",".join(names).upper() + "\n")
    assert list(map(list, read_table(Reading(input=tmp_path / "a.csv")).frame.collect())) == [
        [name.upper() for name in names]
    ]


YAML = {
    "deep": ("a: " + "[" * 500, "20 levels"),
    "chained": ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(30)), "20 levels"),
    "multiplied": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(12)),
        "2,000,000 bytes",
    ),
    "long": ("a: " + "x" * 3_000_000, "2,000,000 bytes"),
    "circular": ("a: &a [*a]", "recursive"),
}


@pytest.mark.parametrize("kind", YAML)
def test_yaml(tmp_path, kind):
    (tmp_path / "a.yaml").write_text(YAML[kind][0])
    with capped(SettingsError, YAML[kind][1]):
        read_yaml(tmp_path / "a.yaml")


def test_yaml_within_the_limits_may_use_aliases(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &words [tea, 01.10]\nb: *words\nc: " + "[" * 19 + "]" * 19)
    assert read_yaml(tmp_path / "a.yaml")["b"] == ["tea", "01.10"]


def test_faulty_yaml_shows_its_line(tmp_path):
    (tmp_path / "a.yaml").write_text("rules:\n\t- name: tea\n")
    with pytest.raises(SettingsError, match=r"line 2 of .*'\\t- name: tea'"):
        read_yaml(tmp_path / "a.yaml")
