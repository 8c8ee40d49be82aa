"""An append-only Delta table that grows by entries: some rows, and a JSON record of the run that added them.

A record is written first, under `_sortyard/` in the table's folder, and names the record before it. One
commit then adds the rows and makes the record the table's head. Until then neither counts, and of two runs
that start from the same head only one can commit.
"""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from filelock import FileLock, Timeout
from pyspark.sql import DataFrame

from sortyard.errors import InputError
from sortyard.runtime.delta import FORMAT_VERSION, INDEXED_COLUMNS, DeltaTable, is_vacant, stamp
from sortyard.runtime.files import Location
from sortyard.runtime.progress import step
from sortyard.runtime.together import Prepared
from sortyard.runtime.transaction import Transaction, overtaken

HEAD = "sortyard.head"
_PROPERTIES = {"delta.appendOnly": "true", INDEXED_COLUMNS: "1"}


@dataclass(frozen=True)
class Journal:
    """A journal as it was when opened; `table` is None before its first entry."""

    location: Location
    kind: str
    table: DeltaTable | None

    @classmethod
    def at(cls, location: Location, kind: str) -> "Journal":
        table = DeltaTable.at(location)
        if table.kind != kind if table else not is_vacant(location):
            raise InputError(f"{location.uri} exists and is no {kind}.", f"Name the {kind}'s own folder.")
        return cls(location, kind, table)

    def records(self) -> Iterator[dict[str, Any]]:
        """The entries' records, from the latest back."""
        name = self.table.properties[HEAD] if self.table else None
        while name:
            file = self.location / "_sortyard" / name
            if not file.exists():
                raise InputError(f"{file.uri} is missing.", f"Restore it: a {self.kind} is its whole folder.")
            with file.open() as stream:
                record = json.load(stream)
            yield record
            name = record["previous"]

    def prepare(self, rows: DataFrame, record: Callable[[], dict[str, Any] | None]) -> Prepared:
        """Write an entry's rows. `record` is asked at the commit; if it gives None, there is no entry."""
        transaction = Transaction(self.location)
        previous = self.table.properties[HEAD] if self.table else None
        if transaction.version != (self.table.version if self.table else -1):
            raise overtaken(self.location)
        name = f"{transaction.version + 1:08d}-{uuid.uuid4().hex}.json"
        if self.table:
            transaction.set_properties({HEAD: name})
        else:
            transaction.define(rows, {**stamp(self.kind), **_PROPERTIES, HEAD: name})
        prepared = transaction.prepare(rows, "Append")

        def commit() -> None:
            if (content := record()) is None:
                return prepared.discard()
            text = json.dumps({"format": FORMAT_VERSION, "previous": previous, **content})
            (self.location / "_sortyard" / name).write(text.encode())
            return prepared.commit()

        return replace(prepared, commit=commit)


def turn(location: Location) -> AbstractContextManager[Any]:
    """On a local disk, wait for other writers to end. Elsewhere the later of two commits is refused."""
    if not location.local:
        return nullcontext()
    folder = location.local.resolve()
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        with step(f"Waiting for another run to finish with {folder.name}"):
            return lock.acquire()
