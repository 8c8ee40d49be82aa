"""Move codes from one edition of a classification to the next."""

import re
import time
from collections.abc import Callable, Collection
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import Book, Edition, digest
from sortyard.coding.cells import as_text
from sortyard.coding.spelling import Codes
from sortyard.coding.taxonomy import MOST_CODES, Taxonomy
from sortyard.errors import InputError, ModelError, SettingsError, listing
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.frames import local_frame

_HEADERS = ("old|from|source|previous|before", "new|to|target|next|after")
_SEVERAL_CODES = re.compile(r"[\w.]*\d[\w.]*(\s*[;|,/+]\s*[\w.]*\d[\w.]*)+")


def read_mapping(frame: DataFrame, name: str, book: Book) -> list[tuple[str, str | None]]:
    """Pairs of an old code and a new one, from columns named so, or from a table of two columns."""
    if any(map(Codes([*book.codes, *book.codes_of(max(1, book.edition - 1))]).find, frame.columns)):
        raise InputError(f"{name} starts with codes, not a header.", "Put a row `old,new` at its top.")
    patterns = [re.compile(rf"(?i)((code|label)[ _]?)?({words})([ _]?(code|label))?") for words in _HEADERS]
    columns = [next(filter(pattern.fullmatch, frame.columns), "") for pattern in patterns]
    if not all(columns):
        if len(frame.columns) != 2:
            raise InputError(f"{name} has the columns {listing(frame.columns)}.", "Name two `old` and `new`.")
        columns = sorted(
            frame.columns, key=lambda each: each == columns[1] or (bool(columns[0]) and each != columns[0])
        )
    rows = frame.select(*(as_text(frame, column) for column in columns)).take(MOST_CODES + 1)
    if len(rows) > MOST_CODES:
        raise InputError(f"{name} has more than {MOST_CODES:,} rows.", "Give one for each pair of codes.")
    return list(dict.fromkeys((old, new) for old, new in rows if old))


def source_of(pairs: list[tuple[str, str | None]]) -> str:
    return digest(sorted(pairs, key=str))


def next_edition(
    book: Book, pairs: list[tuple[str, str | None]], taxonomy: Taxonomy
) -> tuple[Book, list[str]]:
    """The book after a mapping, and the codes that the mapping leaves out, which stay as they are."""
    known, listed = Codes(book.codes), {old for old, _ in pairs}
    _refuse_repeat(book, pairs)
    mapping: dict[str, list[str]] = {}
    for old, new in pairs:
        if new and _SEVERAL_CODES.fullmatch(new) and new not in (*taxonomy.titles, *book.codes):
            raise InputError(f"The mapping has {new!r} in one cell.", "Give each new code a row of its own.")
        meant = known.find(old)
        if meant and meant != old and meant not in listed:
            raise InputError(
                f"The mapping has {old!r} where the ledger has {meant!r}.",
                "Spell the codes as the ledger does; in a spreadsheet, format both columns as text.",
            )
        mapping.setdefault(old, []).extend([new] if new else [])
    unlisted = [code for code in book.codes if code not in mapping]
    if len(unlisted) == len(book.codes):
        raise InputError(
            f"The mapping has none of the ledger's codes, which are {listing(book.codes, 5)}.",
            "Put those in its column `old`.",
        )
    mapping |= {code: [code] for code in unlisted}
    targets = {new for codes in mapping.values() for new in codes}
    if unknown := taxonomy.unknown(targets):
        raise InputError(
            f"The new taxonomy lacks {listing(unknown)}.", "Map every old code to one that it has."
        )
    titles = {code: title for code, title in book.titles.items() if mapping.get(code) == [code]}
    ended = Edition(mapping, source_of(pairs), book.models, time.time(), book.rule_codes)
    moved_on = replace(book, editions=[*book.editions, ended], codes=[], titles=titles, models=[])
    return moved_on.knowing(targets, taxonomy), unlisted


def _refuse_repeat(book: Book, pairs: list[tuple[str, str | None]]) -> None:
    """A mended copy of the last mapping would move its codes a second time."""
    last = book.editions[-1].mapping if book.editions else {}
    repeats = [new in last.get(old, ()) for old, new in pairs if old != new]
    if any(repeats) and 2 * sum(repeats) >= len(repeats):
        raise InputError(
            "Most of this mapping has been applied already.",
            "To correct the last one, map from the codes that the ledger has now.",
        )


def check_rules(book: Book, rule_codes: dict[str, str], more_codes: Collection[str]) -> None:
    """Refuse rules that were written for an earlier edition, and would undo its mapping."""
    for edition in book.editions:
        moved_on = {code for code, new in edition.mapping.items() if code not in new}
        if retired := sorted(moved_on & set(more_codes) - set(book.codes)):
            raise SettingsError(
                f"The rules list codes of an old edition: {listing(retired)}.", "Remove them."
            )
        for name, code in rule_codes.items():
            if code in moved_on and edition.rule_codes.get(name) == code:
                raise SettingsError(
                    f"Rule {name!r} still gives {code!r}, which `recode` has moved.",
                    "Change its code; or, if it means the new edition's, rename the rule.",
                )


def moved(rows: DataFrame, book: Book) -> DataFrame:
    """Decisions in the current edition's codes. One whose code was split or dropped is up for review."""
    if not book.editions:
        return rows
    moves = (
        {"edition": edition, "old": code, "new": book.moved(code, edition)}
        for edition in range(1, book.edition)
        for code in book.codes_of(edition)
    )
    table = F.broadcast(local_frame(moves, "edition int, old string, new array<string>"))
    for name, code in (
        ("codes", "code"),
        ("second", "get(alternatives, 0).label"),
        ("third", "get(alternatives, 1).label"),
    ):
        rows = rows.withColumn("old", F.expr(code)).join(table, ["edition", "old"], "left")
        rows = rows.withColumnRenamed("new", name).drop("old")
    others = """filter(array(
        named_struct('label', get(second, 0), 'probability', get(alternatives, 0).probability),
        named_struct('label', get(third, 0), 'probability', get(alternatives, 1).probability)
    ), other -> other.label != codes[0])"""
    parts = (
        "transform(slice(codes, 2, 2), part -> named_struct('label', part, 'probability', 1 / size(codes)))"
    )
    changes = {
        "code": "get(codes, 0)",
        "status": "if(size(codes) = 1, status, 'review')",
        "confidence": "if(size(codes) = 1, confidence, coalesce(1 / size(codes), 0))",
        "alternatives": f"if(size(codes) != 1, {parts}, if(alternatives IS NULL, NULL, {others}))",
        "parent": "NULL",
    }
    changed = {name: F.expr(f"if(codes IS NULL, {name}, {value})") for name, value in changes.items()}
    return rows.withColumns(changed).drop("codes", "second", "third")


def check_model(
    book: Book, name: str, run_id: str, classes: Collection[str], trained: Callable[[], float]
) -> None:
    """Refuse a model of an earlier edition, or of another classification."""
    remedy = "Train one with `sortyard train --ledger`, and promote it."
    old = {code for edition in book.editions for code in edition.mapping}
    if retired := sorted(set(classes) & old - set(book.codes)):
        raise ModelError(
            f"{name} gives codes of an old edition of the ledger: {listing(retired, 5)}.", remedy
        )
    if any(run_id in edition.models for edition in book.editions):
        raise ModelError(f"{name} is a model of an old edition of the ledger.", remedy)
    if book.editions and run_id not in book.models:
        last = book.editions[-1]
        redefined = [code for code in classes if last.mapping.get(code, [code]) != [code]]
        if redefined and set(classes) <= set(last.mapping) and trained() < last.ended:
            raise ModelError(
                f"{name} was trained in the old edition, where {redefined[0]!r} differed.", remedy
            )
    if book.codes and not set(classes) & set(book.codes):
        raise ModelError(
            f"{name} has none of the ledger's codes, which are {listing(book.codes, 5)}.",
            "Check --model and --ledger, or move the ledger to those codes with `sortyard recode`.",
        )


def move_labels(frame: DataFrame, label: str, book: Book, edition: int | None) -> tuple[DataFrame, list[str]]:
    """Put a column of labels in the current edition. A label that was split or dropped becomes null."""
    if edition and edition > book.edition:
        raise InputError(f"The ledger has no edition {edition}.", f"It is in edition {book.edition}.")
    if not book.editions:
        return frame, []
    (label,) = find_columns(frame, [label])
    text = F.trim(col(label).cast("string"))
    labels = {row[0] for row in frame.select(text).dropna().distinct().take(MOST_CODES)}
    edition = edition or _edition_of(labels, book)
    if edition == book.edition:
        return frame, []
    moves = {code: book.moved(code, edition) for code in labels & set(book.codes_of(edition))}
    rows = ({"_old": old, "_new": new[0] if len(new) == 1 else None} for old, new in moves.items())
    table = F.broadcast(local_frame(rows, "_old string, _new string"))
    new = F.when(table["_old"].isNull(), text).otherwise(table["_new"]).alias(label)
    frame = frame.join(table, text == table["_old"], "left").select(
        *(new if n == label else col(n) for n in frame.columns)
    )
    notes = [f"Moved the labels from edition {edition} to the ledger's edition {book.edition}."]
    if split := sorted(old for old, new in moves.items() if len(new) != 1):
        notes.append(f"Rows labelled {listing(split, 5)} lost their label, as it was split or dropped.")
    return frame, notes


def _edition_of(labels: set[str], book: Book) -> int:
    """The first of the editions that have most of these labels."""
    known = {edition: labels & set(book.codes_of(edition)) for edition in range(1, book.edition + 1)}
    most = max(map(len, known.values()))
    first, *others = [edition for edition, found in known.items() if len(found) == most]
    if any(code not in book.moved(code, first, other) for other in others for code in known[first]):
        raise InputError(
            f"The labels fit the ledger's editions {first} and {others[-1]}, but differ in meaning there.",
            "Say which with --edition.",
        )
    return first
