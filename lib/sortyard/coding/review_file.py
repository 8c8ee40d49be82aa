"""The file that a reviewer fills in: its rows, and their form as a workbook."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import Book
from sortyard.coding.products import id_values
from sortyard.runtime.columns import free_name
from sortyard.runtime.formats.workbook import text_cell
from sortyard.runtime.frames import local_frame

LONGEST_TEXT = 1_000
SHEET = "Review"
_WIDTHS = {
    "text": 55,
    "prediction_title": 28,
    "label": 24,
    "alternative_1": 30,
    "alternative_2": 30,
    "reason": 22,
}
_NUMBERS = {"group": "int", "confidence": "double", "weight": "double"}
_TO_FILL = ("confirm", "label", "note")
_TICKET = re.compile(r"t1-(\d+)-([0-9A-F]{1,16})")


def ticket_key(product: Column) -> Column:
    return F.hex(F.xxhash64(product))


def read_ticket(cell: str | None) -> tuple[int, str] | None:
    """The entry of the decision that a row showed, and its product's key. `t1` is the file's format."""
    found = _TICKET.fullmatch(cell or "")
    return (int(found[1]), found[2]) if found else None


def review_frame(chosen: Sequence[dict[str, Any]], book: Book, weighted: bool) -> DataFrame:
    """The file's rows, from decisions that have a `key`, a `reason` and perhaps a `group`."""
    names = [
        "text",
        "prediction",
        "prediction_title",
        "confidence",
        *_TO_FILL[:2],
        "alternative_1",
        "alternative_2",
    ]
    names += ["parent", "reason", "group", "weight", "note", "ticket"]
    left_out = {*(() if book.titles else ("prediction_title", "parent")), *(() if weighted else ("weight",))}
    names = [name for name in names if name not in left_out]
    ids = [f"id{at}" for at in range(len(book.ids))]

    def cells(row: dict[str, Any]) -> dict[str, Any]:
        others = [book.titled(each["label"]) for each in row["alternatives"] or ()]
        return {
            **dict(zip(ids, id_values(row["product"], book.ids), strict=True)),
            **{name: row.get(name) for name in ("text", "reason", *_NUMBERS)},
            **dict(zip(("alternative_1", "alternative_2"), others, strict=False)),
            "prediction": row["code"],
            "prediction_title": book.titles.get(row["code"]),
            "parent": book.titled(row["parent"]),
            "ticket": f"t1-{row['entry']}-{row['key']}",
        }

    schema = ", ".join(f"{name} {_NUMBERS.get(name, 'string')}" for name in (*ids, *names))
    headings = [free_name(name, book.ids) for name in names]
    if len(book.inputs) == 1:  # the text goes under the name that the user knows it by
        headings[0] = free_name(book.inputs[0], [*book.ids, *headings[1:], "reviewer"])
    return local_frame(map(cells, chosen), schema).toDF(*book.ids, *headings)


def write_review_workbook(frame: DataFrame, local: Path, book: Book) -> None:
    """One sheet to fill in, and a hidden one that feeds its drop-down. Every code and id is a text cell."""
    workbook, rows = openpyxl.Workbook(write_only=True), frame.collect()
    sheet, choices = workbook.create_sheet(SHEET), workbook.create_sheet("Codes")
    choices.sheet_state = "hidden"
    # A code may be picked with its title, or typed without it.
    offered = list(dict.fromkeys([*map(book.titled, book.codes), *book.codes]))
    for choice in offered:
        choices.append([text_cell(choices, choice or "")])
    roles = [*[""] * len(book.ids), "text"]
    roles += [name.replace("sortyard_", "") for name in frame.columns[len(roles) :]]
    letters = [get_column_letter(at) for at in range(1, len(roles) + 1)]
    lists = {"label": f"Codes!$A$1:$A${len(offered)}", "confirm": '"yes"'}
    for role, letter in zip(roles, letters, strict=True):
        sheet.column_dimensions[letter].width = _WIDTHS.get(role, 14)
        if role in lists:
            check = DataValidation("list", lists[role], allow_blank=True, showErrorMessage=role == "label")
            check.errorStyle, check.error = "warning", "The ledger does not know this code."
            check.showInputMessage, check.prompt = True, "Put yes under confirm, or another code under label."
            check.add(f"{letter}2:{letter}{len(rows) + 2}")
            sheet.data_validations.append(check)
    sheet.freeze_panes = f"{letters[len(book.ids)]}2"
    sheet.auto_filter.ref = f"A1:{letters[-1]}{len(rows) + 1}"
    header = [text_cell(sheet, name) for name in frame.columns]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    yellow = PatternFill("solid", fgColor="FFF6D6")
    for row in rows:
        cells = [
            value if role in _NUMBERS else text_cell(sheet, value or "")
            for role, value in zip(roles, row, strict=True)
        ]
        for role, cell in zip(roles, cells, strict=True):
            if role in _TO_FILL:
                cell.value, cell.fill = None, yellow
        sheet.append(cells)
    workbook.save(local)
