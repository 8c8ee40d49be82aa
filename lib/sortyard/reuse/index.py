"""A collection's texts and fingerprints, kept in a journal so that a batch is checked without redoing them.

A row is a version of a document; a later entry with the same id supersedes it. An entry's record has its
number, the fingerprints' version, and totals.
"""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.reuse.documents import has_role
from sortyard.reuse.meeting import COPY, SOURCE, STORED
from sortyard.reuse.prints import PRINT, VERSION
from sortyard.runtime.files import Location
from sortyard.runtime.journal import Journal
from sortyard.runtime.together import Writes

KIND = "reuse index"
_KEPT = ("id", "key", "date", "since", "entry", "length", "text", "status", "digest", "prints")
_VERSION = ("key", "date", "since", "entry")
_NEW: dict[str, Any] = {
    "entry": 0,
    "documents": 0,
    "superseded": 0,
    "fingerprints": 0,
    "fingerprint_format": 0,
    "id_type": None,
}


@dataclass(frozen=True)
class Rerun:
    """The versions that a batch filed when it first ran, and how many of them are superseded."""

    versions: DataFrame
    outdated: int


@dataclass(frozen=True)
class Index:
    journal: Journal
    head: dict[str, Any]

    @classmethod
    def at(cls, location: Location) -> "Index":
        journal = Journal.at(location, KIND)
        head = next(journal.records(), _NEW)
        if head["fingerprint_format"] > VERSION:
            raise InputError(
                f"{location.uri} has fingerprints of format {head['fingerprint_format']}; "
                f"this Sortyard reads up to {VERSION}.",
                "Upgrade Sortyard.",
            )
        return cls(journal, head)

    def documents(self) -> DataFrame | None:
        """The latest version of each document, as a source; None before the first entry."""
        if self.journal.table is None:
            return None
        rows = self.journal.table.read()
        if self.head["superseded"]:
            revisions = rows.where("since < entry").select(
                F.col("id").alias("of"), F.col("entry").alias("in")
            )
            rows = rows.join(revisions, (F.col("id") == F.col("of")) & (F.col("entry") < F.col("in")), "anti")
        return rows.select(*_KEPT, (F.col("copy").cast("int") * COPY + (SOURCE | STORED)).alias("roles"))

    def rerun(self, batch: DataFrame) -> Rerun | None:
        """Recognise an earlier batch of which some documents have changed since, lest it undo the changes.

        Such a batch has no version that is new, and at least one that still stands.
        """
        if not self.head["superseded"] or self.journal.table is None:
            return None
        filed = self.journal.table.read().select("id", *_VERSION)
        same = filed.join(batch.select("key", F.col("date").alias("given")), "key")
        same = same.where(F.col("given").isNull() | (F.col("given") == F.col("date")))
        versions = same.groupBy("id").agg(F.max_by(F.struct(*_VERSION), "entry").alias("old"))
        latest = filed.groupBy("id").agg(F.max("entry").alias("latest"))
        rows = batch.select("id").join(versions, "id", "left").join(latest, "id", "left")
        entry, last = F.col("old.entry"), F.col("latest")
        counts = map(F.count_if, (entry.isNull(), entry == last, entry < last))
        new, standing, outdated = rows.agg(*counts).collect()[0]
        return Rerun(versions, outdated) if outdated and standing and not new else None

    def numbered(self, batch: DataFrame, rerun: Rerun | None = None) -> DataFrame:
        """Give a batch its `since` and `entry`. A document that is filed already keeps its own."""
        entry = F.lit(self.head["entry"] + 1)
        if (filed := self.documents()) is None:
            return batch.withColumns({"since": entry, "entry": entry})
        known = rerun.versions if rerun else filed.select("id", F.struct(*_VERSION).alias("old"))
        date = F.coalesce("date", "old.date")
        same = (F.col("key") == F.col("old.key")) & date.eqNullSafe(F.col("old.date"))
        places = {
            "since": F.coalesce("old.since", entry),
            "entry": F.when(same, F.col("old.entry")).otherwise(entry),
        }
        return batch.join(known, "id", "left").withColumns({"date": date, **places}).drop("old")

    def id_type(self, of_batch: str) -> str:
        """The type that every id fits."""
        return of_batch if self.head["id_type"] in (None, of_batch) else "string"

    def file(self, batch: DataFrame, id_type: str, writes: Writes) -> dict[str, int]:
        """Add the documents of a `numbered` batch that are new or changed, and count them."""
        entry = self.head["entry"] + 1
        rows = batch.where(F.col("entry") == entry)
        counts = (
            F.count_if(F.col("since") == entry),
            F.count_if(F.col("since") < entry),
            F.sum(F.length("prints")),
        )
        added, changed, size = rows.agg(*counts).collect()[0]
        record = {
            "entry": entry,
            "fingerprint_format": VERSION,
            "documents": self.head["documents"] + added,
            "superseded": self.head["superseded"] + changed,
            "fingerprints": self.head["fingerprints"] + (size or 0) // PRINT.itemsize,
            "id_type": self.id_type(id_type),
        }
        if added or changed:
            writes.add(
                self.journal.prepare(rows.select(*_KEPT, has_role(COPY).alias("copy")), lambda: record)
            )
        return {"added": added, "changed": changed, "indexed": record["documents"]}
