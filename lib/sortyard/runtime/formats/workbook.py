"""Read and write xlsx. A sheet passes through the driver; Excel's own limit on rows bounds it."""

import datetime
import io
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import unescape
from pyspark.sql import DataFrame
from pyspark.sql.types import StringType, StructField, StructType

from sortyard.errors import InputError, OutputError, listing
from sortyard.runtime.files import Location
from sortyard.runtime.formats.header import filled, find_header
from sortyard.runtime.formats.in_memory import as_frame
from sortyard.runtime.formats.left_out import remark
from sortyard.runtime.formats.limits import MOST_CELLS, MOST_CHARACTERS, MOST_COLUMNS, within
from sortyard.runtime.formats.margins import is_total
from sortyard.settings.base import Reading

MOST_ROWS = 1_048_575
LONGEST_CELL = 32_767
MOST_BYTES = 1_000_000_000
_PART_BYTES, _PACKING = 16_000_000, 100
_NOTES = 20


def read_workbooks(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Give each workbook's sheet, every cell as text."""
    for file in files:
        try:
            rows = list(_rows(_sheet(file, options.sheet), file.name))
        except (BadZipFile, zlib.error, LookupError, SyntaxError, ValueError):
            raise InputError(
                f"{file.name} is not a workbook.", "Save it as xlsx, with no password."
            ) from None
        if not rows:
            raise InputError(f"{file.name} is empty.", "Give a sheet with a header and rows.")
        cells = pd.DataFrame(rows, dtype=object).dropna(axis="columns", how="all")
        first = cells.head(200).to_numpy().tolist()
        start, names = find_header(first, options.columns, file.name)
        if len(names) != cells.shape[1]:
            raise InputError(f"--columns has {len(names)} names, but {file.name} {cells.shape[1]} columns.")
        end = len(cells) - is_total(cells.iloc[-1].tolist(), first[start:-1], file.name)
        schema = StructType([StructField(name, StringType()) for name in names])
        yield as_frame(cells.iloc[start:end], schema)


def _sheet(file: Location, name: str | None) -> Any:
    """The named sheet, or the only visible one that holds more than a few lines of notes."""
    book = openpyxl.load_workbook(_bounded(file), read_only=True, data_only=True, keep_links=False)
    sheets: list[Any] = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs write wrong ones, and rows past them would be lost
    if name is None:
        visible = (sheet for sheet in sheets if sheet.sheet_state == "visible")
        tops = {sheet: top for sheet in visible if (top := list(islice(_rows(sheet, file.name), _NOTES + 1)))}
        tables = [sheet for sheet, top in tops.items() if len(top) > _NOTES or max(map(filled, top)) > 1]
        chosen = tables or list(tops) or sheets[:1]
        if notes := [sheet.title for sheet in tops if sheet not in chosen]:
            remark(f"Read the sheet {chosen[0].title!r} of {file.name}, and took {listing(notes)} for notes.")
    else:
        chosen = [sheet for sheet in sheets if sheet.title.strip().casefold() == name.strip().casefold()]
    if len(chosen) != 1:
        raise InputError(
            f"{file.name} has the sheets {listing(book.sheetnames)}.", "Choose one of them with --sheet."
        )
    return chosen[0]


def _bounded(file: Location) -> io.BytesIO:
    """A workbook's bytes, unless its list of contents shows that it would unpack to too much."""
    within(file.size(), MOST_BYTES, "bytes", file.name)
    with file.open() as stream:
        content = io.BytesIO(stream.read(file.size()))
    archive = ZipFile(content)
    parts = archive.infolist()
    within(sum(part.file_size for part in parts), MOST_BYTES, "bytes when unpacked", file.name)
    for part in parts:
        if not re.search(r"worksheets/[^/]+$|sharedStrings|media/|pivotCache/|calcChain", part.filename):
            within(part.file_size, _PART_BYTES, f"bytes in {part.filename}", file.name)
        elif part.file_size > _PART_BYTES and "media/" not in part.filename:
            within(
                part.file_size // (part.compress_size or 1), _PACKING, "bytes for each packed byte", file.name
            )
            with archive.open(part) as stream:
                cells = sum(chunk.count(b"</c>") for chunk in iter(partial(stream.read, 1 << 20), b""))
            within(cells, MOST_CELLS, "cells", file.name)
    return content


def _rows(sheet: Any, file: str) -> Iterator[list[str | None]]:
    """The filled rows."""
    spanned = characters = count = width = 0
    for number, row in enumerate(sheet.rows):
        within(number, MOST_ROWS, "rows", file)
        spanned = within(spanned + len(row), 2 * MOST_CELLS, "cells, empty ones included", file)
        texts = [
            None if cell.value is None else cell_text(cell.value, cell.number_format or "") for cell in row
        ]
        while texts and not texts[-1]:
            texts.pop()
        if filled(texts):
            count, width = count + 1, within(max(width, len(texts)), MOST_COLUMNS, "columns", file)
            within(count * width, MOST_CELLS, "cells", file)
            characters += sum(map(len, filter(None, texts)))
            within(characters, MOST_CHARACTERS, "characters", file)
            yield texts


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
