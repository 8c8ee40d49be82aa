"""Turn a reviewer's answers into decisions for the ledger."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from sortyard.coding.answers import Answer, Answers, Decision
from sortyard.coding.book import Book, digest
from sortyard.coding.spelling import Codes
from sortyard.errors import suggestion


@dataclass
class Verdicts:
    """The decisions to record, and what the summary says of them."""

    book: Book
    answers: Answers
    again: bool
    agreed_before: set[str]
    """Marks of the answers that were imported earlier and, agreeing with the ledger, added no row."""
    agreed: list[str] = field(default_factory=list)
    rows: list[Decision] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    conflicts: list[dict[str, Any]] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """Products whose text has changed since the reviewer saw it."""
    overruled: list[str] = field(default_factory=list)
    """Products whose answer was imported before, and no longer stands."""

    def __post_init__(self) -> None:
        self._valid = {at: Codes(self.book.codes_of(at)) for at in range(1, self.book.edition + 1)}
        for product, answers in self.answers.of.items():
            self._product(answers, self.answers.histories[product])

    def _product(self, answers: list[Answer], history: list[Decision]) -> None:
        standing = [row for row in history if row["standing"]][-1]
        source = digest(sorted({(each.origin, each.label or "", each.reviewer or "") for each in answers}))
        imported = [row for row in history if row["source"] == source]
        mark = digest([standing["product"], source])
        if mark in self.agreed_before and not self.again:
            self.counts["unchanged"] += len(answers)
            return
        if imported and not self.again:
            self.counts["unchanged"] += len(answers)
            codes = [code for row in imported for code in self.book.moved(row["code"], row["edition"])]
            if standing["code"] not in codes or standing["text"] != imported[-1]["text"]:
                self.overruled.append(standing["product"])
            return
        by_text = defaultdict(list)
        for answer in answers:
            if (codes_meant := self._codes(answer)) is not None:
                by_text[answer.shown["text"]].append((answer, codes_meant))
        rows = [
            row for text, given in by_text.items() for row in self._on_text(text, given, history, standing)
        ]
        if not rows:
            self.agreed.append(mark)
        if rows and not any(row["standing"] for row in rows):
            self.stale.append(standing["product"])
            if standing["decided_by"] != "person":  # as if the answer had come before the text changed
                waiting = {
                    "text": standing["text"],
                    "status": "review",
                    "confidence": 0.0,
                    "cause": "text_changed",
                }
                self.rows.append(rows[-1] | waiting | {"standing": True, "reviewer": None, "note": None})
        self.rows += [row | {"source": source} for row in rows]

    def _codes(self, answer: Answer) -> list[str] | None:
        """What an answer means in the current edition; None, with a fault noted, if it means nothing."""
        book, shown, faults = self.book, answer.shown, self.answers.faults
        if answer.label is None:
            if shown["code"] is None:
                faults.append(f"{answer.place}: there is no suggestion to confirm")
            elif (typed := self._valid[shown["edition"]].find(answer.prediction or "")) not in (
                None,
                shown["code"],
            ):
                faults.append(f"{answer.place}: prediction was changed to {typed!r}; put that under label")
            return book.moved(shown["code"], shown["edition"]) if shown["code"] is not None else None
        for edition in (shown["edition"] if answer.has_ticket else book.edition, book.edition):
            if (code := self._valid[edition].find(answer.label)) is not None:
                if not answer.label.endswith(code) and answer.label != book.titled(code):
                    self.answers.respelled.append(f"code {answer.label} as {code}")
                return book.moved(code, edition)
        is_old = any(answer.label in edition.mapping for edition in book.editions)
        hint = (
            "It is of an old edition."
            if is_old
            else "It is a parent: choose a code under it."
            if answer.label.partition(" – ")[0] in book.titles
            else suggestion(answer.label, book.codes if len(faults) < 20 else ())
        )
        faults.append(f"{answer.place}: unknown code {answer.label!r}. {hint}".strip())
        return None

    def _on_text(
        self, text: str, given: list[tuple[Answer, list[str]]], history: list[Decision], standing: Decision
    ) -> list[Decision]:
        """The rows for the answers about one text of one product: one, or one for each code in a conflict."""
        distinct = {tuple(codes): answer for answer, codes in given}
        theirs = [row for row in history if row["text"] == text and row["decided_by"] == "person"]
        settled = theirs[-1] if theirs and theirs[-1]["status"] == "auto" else None
        earlier = self.book.moved(settled["code"], settled["edition"]) if settled else []
        stands = text == standing["text"]
        if len(distinct) == 1 and earlier and set(earlier) <= set(*distinct):
            self.counts["unchanged"] += len(given)
            return []
        codes = sorted({code for each in distinct for code in each})
        if len(distinct) > 1 or earlier:
            self.conflicts.append(
                {"id": standing["product"], "earlier": earlier[0] if earlier else None, "now": codes}
            )
        rows: list[Decision] = []
        for meant, answer in sorted(distinct.items()):
            is_clear = len(distinct) == 1 and len(meant) == 1
            others = [code for code in codes if code not in meant[:1]][:2]
            suggested = self.book.moved(answer.shown["code"], answer.shown["edition"])
            self.counts[
                "unresolved" if not is_clear else "confirmed" if meant[0] in suggested else "corrected"
            ] += 1
            rows.append(
                {
                    "product": standing["product"],
                    "text": text,
                    "code": meant[0] if meant else None,
                    "status": "auto" if is_clear else "review",
                    "decided_by": "person",
                    "confidence": 1 / len(codes) if codes else 0.0,
                    "alternatives": [{"label": code, "probability": 1 / len(codes)} for code in others]
                    or None,
                    "reviewer": answer.reviewer,
                    "cause": "review" if is_clear else "conflict" if len(distinct) > 1 else "split",
                    "previous_code": standing["code"],
                    "note": answer.note,
                    "standing": stands and not rows,
                }
            )
        return rows
