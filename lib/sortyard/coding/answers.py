"""Read a reviewer's file, and find the product and the decision that each filled row is about."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import digest
from sortyard.coding.cells import as_text
from sortyard.coding.ledger import Ledger
from sortyard.coding.products import id_values, product_of
from sortyard.coding.review_file import read_ticket, ticket_key
from sortyard.coding.spelling import as_a_number_shows, could_be
from sortyard.errors import InputError
from sortyard.runtime.columns import find_columns, free_name
from sortyard.text.inputs import joined

MOST_ROWS = 250_000
YES = {"yes", "y", "x", "ok", "true", "1"}
UNTICKED = {"false", "0"}
Decision = dict[str, Any]


@dataclass(frozen=True)
class Answer:
    """A filled row. `label` is None where the reviewer confirmed the suggestion."""

    place: str
    label: str | None
    reviewer: str | None
    note: str | None
    shown: Decision
    """The decision that the reviewer had before them."""
    origin: str
    """The row's ticket; for a plain file, a digest of its name and content."""
    has_ticket: bool
    prediction: str | None
    """What the row says of the suggestion, which a reviewer may have typed over."""


@dataclass
class Answers:
    """A file's answers and the ledger's decisions, by product, and what is wrong with the other rows."""

    of: dict[str, list[Answer]] = field(default_factory=lambda: defaultdict(list))
    histories: dict[str, list[Decision]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    respelled: list[str] = field(default_factory=list)
    blank: int = 0


def read_answers(frame: DataFrame, name: str, ledger: Ledger, reviewer: str | None) -> Answers:
    rows = _rows(frame, name, ledger)
    filled = [row for row in rows if row["label"] or (row["confirm"] or "0").casefold() not in UNTICKED]
    answers = Answers(blank=len(rows) - len(filled))
    if not filled:
        return answers
    tickets = [ticket[1] for row in filled if (ticket := read_ticket(row["ticket"]))]
    answers.histories = ledger.rows_of(
        [*tickets, *(row["key"] for row in filled)], ticket_key(F.col("product"))
    )
    by_key = {history[0]["key"]: product for product, history in answers.histories.items()}
    for row in filled:
        row["meant"], row["entry"] = _identify(row, by_key, ledger)
    _recover_numbers([row for row in filled if row["product"] and not row["meant"]], answers, ledger)
    whole = digest([name, sorted(json.dumps([r["product"], r["label"], r["confirm"]]) for r in filled)])
    for row in filled:
        place = f"row {row['number']} (id {row['product'] or ''!r})"
        if not row["meant"]:
            answers.faults.append(f"{place}: the ledger has no such id")
        elif not row["label"] and row["confirm"].casefold() not in YES:
            answers.faults.append(
                f"{place}: confirm is {row['confirm']!r}, not yes; a correction goes under label"
            )
        elif (shown := _shown(row, answers.histories[row["meant"]])) is None:
            answers.faults.append(f"{place}: its ticket is not from this ledger")
        else:
            has_ticket = row["entry"] is not None
            origin = row["ticket"] if has_ticket else whole
            answer = Answer(
                place,
                row["label"],
                row["reviewer"] or reviewer,
                row["note"],
                shown,
                origin,
                has_ticket,
                row["prediction"],
            )
            answers.of[row["meant"]].append(answer)
    return answers


def _rows(frame: DataFrame, name: str, ledger: Ledger) -> list[dict[str, Any]]:
    ids, present = ledger.book.ids, {column.strip().casefold() for column in frame.columns}
    find_columns(frame, [*ids, free_name("label", ids)])

    def optional(column: str) -> Column:
        return (
            as_text(frame, own) if (own := free_name(column, ids)) in present else F.lit(None).cast("string")
        )

    product, inputs = product_of(frame, ids), ledger.book.inputs
    columns = {
        column: optional(column)
        for column in ("label", "confirm", "ticket", "reviewer", "note", "text", "prediction")
    }
    if all(column.casefold() in present for column in inputs):
        columns["text"] = joined(frame, inputs)
    columns |= {
        "product": product,
        "key": ticket_key(product),
        "as_number": as_a_number_shows(product, False),
    }
    rows = frame.select(*(column.alias(key) for key, column in columns.items())).take(MOST_ROWS + 1)
    if len(rows) > MOST_ROWS:
        raise InputError(f"{name} has more than {MOST_ROWS:,} rows.", "Import it in parts.")
    return [{**row.asDict(), "number": number} for number, row in enumerate(rows, 2)]


def _identify(row: dict[str, Any], by_key: dict[str, str], ledger: Ledger) -> tuple[str | None, int | None]:
    """The row's product, and the entry on its ticket. A ticket counts only beside its own product's ids."""
    entry, key = read_ticket(row["ticket"]) or (None, "")
    if row["product"] and key in by_key:
        cells, originals = (id_values(product, ledger.book.ids) for product in (row["product"], by_key[key]))
        if all(map(could_be, cells, originals)):
            return by_key[key], entry
    return (by_key.get(row["key"]) if row["product"] else None), None


def _recover_numbers(rows: list[dict[str, Any]], answers: Answers, ledger: Ledger) -> None:
    """With no ticket, `7` can still mean `007`, if it can mean nothing else."""
    if not rows:
        return
    found = ledger.rows_of((row["as_number"] for row in rows), as_a_number_shows(F.col("product"), True))
    meanings = defaultdict(list)
    for product, history in found.items():
        meanings[history[0]["key"]].append(product)
    for row in rows:
        if len(products := meanings[row["as_number"]]) == 1:
            row["meant"] = products[0]
            answers.respelled.append(f"id {row['product']} as {products[0]}")
    answers.histories |= found


def _shown(row: dict[str, Any], history: list[Decision]) -> Decision | None:
    """By the ticket; else the latest decision on the row's text, if there is one; else the standing one."""
    standing = [decision for decision in history if decision["standing"]]
    if row["entry"] is not None:
        return next((decision for decision in standing if decision["entry"] == row["entry"]), None)
    on_its_text = [decision for decision in history if decision["text"] == row["text"]]
    return on_its_text[-1] if on_its_text and row["text"] != standing[-1]["text"] else standing[-1]


def refuse_faults(faults: list[str], name: str) -> None:
    if faults:
        more = f"\n  and {len(faults) - 20:,} more" if len(faults) > 20 else ""
        raise InputError(
            f"Nothing was imported, because of {len(faults):,} row(s) of {name}:\n  "
            + "\n  ".join(faults[:20])
            + more,
            "\nMend or clear them, and keep ids and codes formatted as text. A valid code that is new to the "
            "ledger needs --taxonomy FILE.",
        )
