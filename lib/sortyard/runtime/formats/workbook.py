"""Read and write xlsx. A sheet passes through the driver; Excel's own limit on rows bounds it."""

import datetime
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import unescape
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from sortyard.errors import InputError, OutputError, listing
from sortyard.runtime.files import Location
from sortyard.runtime.formats.header import filled, find_header
from sortyard.settings.base import Reading

MOST_ROWS = 1_048_575
LONGEST_CELL = 32_767


def read_workbooks(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Give each workbook's sheet, every cell as text."""
    for file in files:
        rows = [row for row in _rows(file, options.sheet) if filled(row)]
        if not rows:
            raise InputError(f"{file.name} is empty.", "Give a sheet with a header and rows.")
        cells = pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
        start, names = find_header(cells.head(200).to_numpy().tolist(), options.columns, file.name)
        if len(names) != cells.shape[1]:
            raise InputError(f"--columns has {len(names)} names, but {file.name} {cells.shape[1]} columns.")
        schema = StructType([StructField(name, StringType()) for name in names])
        yield SparkSession.active().createDataFrame(cells.iloc[start:], schema)


def _rows(file: Location, name: str | None) -> Iterator[list[str | None]]:
    try:
        with file.open() as stream:
            book = openpyxl.load_workbook(io.BytesIO(stream.read()), read_only=True, data_only=True)
    except (BadZipFile, KeyError):
        raise InputError(f"{file.name} is not a workbook.", "Save it as xlsx, with no password.") from None
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write wrong ones, and rows past them would be lost
    if name is None:
        chosen = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))] or sheets[:1]
    else:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == name.casefold()]
    if len(chosen) != 1:
        raise InputError(
            f"{file.name} has the sheets {listing(book.sheetnames)}.", "Choose one of them with --sheet."
        )
    for row in chosen[0].rows:
        yield [cell_text(cell.value, cell.number_format or "") for cell in row]


def cell_text(value: Any, number_format: str) -> str | None:
    """What a cell says, with the zeros that its format adds (`007`, `01.10`) and no digit lost."""
    if value is None or isinstance(value, str):
        return unescape(value) if value else None
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if not isinstance(value, int | float):
        return str(value)
    if zeros := re.fullmatch(r"0+(?:\.(0+))?", number_format):
        padded = f"{value:0{len(number_format)}.{len(zeros[1] or '')}f}"
        if float(padded) == value:
            return padded
    return str(int(value) if value == int(value) else value)


def text_cell(sheet: Any, text: str) -> Any:
    """A cell that stays text: never a formula, nor a number after someone edits it."""
    if len(text) > LONGEST_CELL:
        raise OutputError(
            f"A text of {len(text):,} characters is longer than a workbook's cell ({LONGEST_CELL:,}).",
            "Write Delta, Parquet or CSV.",
        )
    text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type, cell.number_format = "s", "@"
    return cell


def write_workbook(frame: DataFrame, local: Path, scratch: Location) -> None:
    """Write one sheet, a partition at a time."""
    if (rows := frame.count()) > MOST_ROWS:
        raise OutputError(f"{rows:,} rows do not fit a sheet ({MOST_ROWS:,}).", "Write Delta or CSV.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sortyard")
    sheet.append([text_cell(sheet, name) for name in frame.columns])
    for row in frame.toLocalIterator():
        sheet.append([text_cell(sheet, str(cell)) if _needs_text(cell) else cell for cell in row])
    book.save(local)


def _needs_text(value: Any) -> bool:
    """Excel keeps 15 digits of a number, so a longer id goes in as text."""
    return isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15)
