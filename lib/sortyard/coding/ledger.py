"""The ledger: an append-only table of decisions, from which each product's code is derived.

Within one product, texts that fold to the same words are all kept in the spelling that came first, so its
decisions are about the same text exactly when their `text` is equal.
"""

import datetime
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sortyard.coding import editions
from sortyard.coding.book import Book
from sortyard.coding.products import KEY, keyed
from sortyard.errors import InputError
from sortyard.runtime.delta import DeltaTable
from sortyard.runtime.files import Location
from sortyard.runtime.frames import SMALL_BYTES, compact, local_frame
from sortyard.runtime.journal import Journal, turn
from sortyard.runtime.session import session
from sortyard.runtime.together import Prepared

OUTCOME = {
    "code": "string",
    "status": "string",
    "decided_by": "string",
    "confidence": "double",
    "alternatives": "array<struct<label:string,probability:double>>",
    "parent": "string",
    "familiar": "boolean",
    "model": "string",
    "model_version": "int",
    "rule": "string",
    "reviewer": "string",
}
DECISION = {
    "product": "string",
    "text": "string",
    **OUTCOME,
    "cause": "string",
    "previous_code": "string",
    "note": "string",
    "source": "string",
    "standing": "boolean",
}
COLUMNS = DECISION | {
    "period": "string",
    "edition": "int",
    "entry": "int",
    "run_id": "string",
    "recorded_at": "timestamp",
}


def decisions_frame(rows: Iterable[dict[str, Any]] = ()) -> DataFrame:
    return compact(local_frame(rows, ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())))


def latest(rows: DataFrame, *within: str) -> DataFrame:
    """Each product's last row; with `within`, its last for each value of those columns."""
    later = F.lead("entry").over(Window.partitionBy(*KEY, *within).orderBy("entry"))
    return keyed(rows).withColumn("later", later).where(F.col("later").isNull()).drop("later")


class Origin(NamedTuple):
    """The run that makes an entry, and the period that it is about."""

    command: str
    run_id: str
    period: str | None


@dataclass(frozen=True)
class Ledger:
    """A ledger as it was when opened. `head` is the record of its latest entry."""

    name: str
    journal: Journal
    head: dict[str, Any]
    book: Book

    @classmethod
    def at(cls, uri: str) -> "Ledger":
        """The ledger here, or an empty one."""
        journal = Journal.at(Location(uri), "ledger")
        head: dict[str, Any] = next(journal.records(), {"entry": 0})
        return cls(uri, journal, head, Book.of(head["book"]) if journal.table else Book([], []))

    @classmethod
    def open(cls, uri: str, home: Path) -> "Ledger":
        """A ledger that must exist, for reading."""
        session(home)
        if (ledger := cls.at(uri)).table is None:
            raise InputError(
                f"There is no ledger at {uri}.", "Start one with `score --id COL --ledger TABLE`."
            )
        return ledger

    @classmethod
    @contextmanager
    def for_writing(cls, uri: str, home: Path, create: bool = False) -> Iterator["Ledger"]:
        """The ledger, once other writers on this machine are done with it."""
        if not create:
            cls.open(uri, home)
        with turn(Location(uri)):
            yield cls.at(uri)

    @property
    def table(self) -> DeltaTable | None:
        return self.journal.table

    @property
    def entry(self) -> int:
        return self.head["entry"]

    def rows(self) -> DataFrame:
        """Every decision as it was recorded."""
        rows = self.table.read() if self.table else decisions_frame()
        return rows.coalesce(1) if self.is_small else rows

    @cached_property
    def is_small(self) -> bool:
        """Whether one task is enough, which needs no shuffle. Asking Delta for the size would take a job."""
        sizes = self.journal.location.sizes() if self.table else ()
        return all(size < SMALL_BYTES for size in accumulate(sizes, initial=0))

    def history(self) -> DataFrame:
        """Every decision, in the current edition's codes."""
        return editions.moved(self.rows(), self.book)

    def standing(self) -> DataFrame:
        """The decision that gives each product its code now."""
        return latest(self.candidates())

    def candidates(self) -> DataFrame:
        """The rows of which the latest stands. `recode` restates every product, so one edition is enough."""
        return self.rows().where(F.col("standing") & (F.col("edition") == self.book.edition))

    def rows_of(self, keys: Iterable[Any], key: Column | None = None) -> dict[str, list[dict[str, Any]]]:
        """The recorded decisions, oldest first, of the products with these names, or values of `key`."""
        wanted = local_frame(({"key": str(each)} for each in set(keys)), "key string")
        rows = self.rows().withColumn("key", (F.col("product") if key is None else key).cast("string"))
        found: dict[str, list[dict[str, Any]]] = {}
        collected = rows.join(F.broadcast(wanted), "key", "left_semi").collect()
        for row in sorted(collected, key=lambda row: (row.entry, row.standing)):
            found.setdefault(row.product, []).append(row.asDict(recursive=True))
        return found

    def human_decisions(self) -> DataFrame:
        """`text` and `label`: the last word of a person on each text that a product has had."""
        theirs = self.history().where("source IS NOT NULL")  # as imported, without the rows that restate them
        return latest(theirs, "text").where("status = 'auto'").select("text", F.col("code").alias("label"))

    def move_labels(
        self, frame: DataFrame, label: str, edition: int | None = None
    ) -> tuple[DataFrame, list[str]]:
        """A labelled table in the current edition's codes, and notes on what that took."""
        return editions.move_labels(frame, label, self.book, edition)

    def prepare(
        self,
        decisions: DataFrame,
        book: Book,
        facts: dict[str, Any],
        by: Origin,
        revised: Callable[[], Book | None] | None = None,
    ) -> Prepared:
        """Write the next entry. `facts` are read at the commit, when `revised` may give another book.

        If it gives None, there is no entry.
        """
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        stamps = {
            "period": by.period,
            "edition": book.edition,
            "entry": self.entry + 1,
            "run_id": by.run_id,
            "recorded_at": now,
        }
        given = {name: F.col(name) for name in decisions.columns} | {k: F.lit(v) for k, v in stamps.items()}
        rows = decisions.select(
            *(given.get(k, F.lit(None)).cast(kind).alias(k) for k, kind in COLUMNS.items())
        )

        def record() -> dict[str, Any] | None:
            if (last := revised() if revised else book) is None:
                return None
            return {"command": by.command, **stamps, "facts": facts, "book": asdict(last)}

        return self.journal.prepare(rows, record)
