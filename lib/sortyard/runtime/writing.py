"""The one table writer. It replaces nothing by accident, and a failed run leaves what was there."""

import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import OutputError
from sortyard.runtime.columns import col, free_name
from sortyard.runtime.delta import DeltaTable, write_delta
from sortyard.runtime.files import Location
from sortyard.runtime.formats.delimited import write_csv
from sortyard.runtime.formats.workbook import write_workbook
from sortyard.runtime.reading import Table

SINGLE_FILES: dict[str, Callable[[DataFrame, Path, Location], None]] = {
    ".csv": write_csv,
    ".xlsx": write_workbook,
}
NEVER_REPLACED = {"ledger"}


class Destination:
    """A place that a command may write to. Make it before the work, so that a refusal comes early."""

    def __init__(
        self, uri: str, kind: str, overwrite: bool, source: Table | None = None, period: str | None = None
    ) -> None:
        self.name, self.kind, self.period = uri, kind, period
        self.location = Location(uri)
        self.suffix = Path(self.location.name.lower()).suffix
        self.is_delta = self.suffix not in (".parquet", *SINGLE_FILES)
        self.existing = DeltaTable.at(self.location)
        if self.existing and (self.existing.kind in NEVER_REPLACED or not self.is_delta):
            raise OutputError(f"{uri} is a {self.existing.kind or 'Delta'} table.", "Choose another output.")
        entries = self.location.children() if self.location.is_folder() and not self.existing else []
        if not all(entry.name.startswith(("part-", ".part-", "_", "._SUCCESS")) for entry in entries):
            raise OutputError(f"{uri} is a folder with other files in it.", "Choose another output.")
        self.occupied = bool(entries) or (self.location.exists() and not self.location.is_folder())
        if not overwrite and (loss := self._loss(source)):
            raise OutputError(f"{uri} {loss}.", "Choose another output, or replace it with --overwrite.")

    def _loss(self, source: Table | None) -> str | None:
        """What writing here would destroy that the command may not replace on its own."""
        if source and source.location and source.location.uri == self.location.uri:
            return "is the input"
        if self.existing is None:
            return "exists" if self.occupied else None
        if self.existing.kind != self.kind:
            return f"is a table that `{self.kind}` did not write"
        column = self.existing.period_column
        if bool(column) != bool(self.period):
            return "holds periods, and no --period is given" if column else "is not kept by period"
        if self.kind != "ingest":
            return None
        if column is None:
            return "holds ingested data"
        taken = not self.existing.read().where(col(column) == self.period).isEmpty()
        return f"already holds period {self.period}" if taken else None

    def write(self, frame: DataFrame, counts: Mapping[str, Column] | None = None) -> dict[str, int]:
        """Write the rows. Give their number as `rows`, and how many meet each condition in `counts`."""
        same_kind = self.existing if self.existing and self.existing.kind == self.kind else None
        kept_by = same_kind.period_column if same_kind else None
        column = (kept_by or free_name("period", frame.columns)) if self.period else None
        if column and free_name(column, frame.columns) != column:
            raise OutputError(f"{self.name} keeps its periods in {column!r}.", "Rename that input column.")
        if column:
            frame = frame.withColumn(column, F.lit(self.period))
        if self.suffix in SINGLE_FILES:
            return self._write_single_file(frame, counts)
        if same_kind and kept_by and self.period:
            same_kind.replace_period(frame, self.period)
        elif self.is_delta and not self.occupied:
            write_delta(frame, self.location, self.kind, column)
        else:
            with self._replacement() as new:
                if self.is_delta:
                    write_delta(frame, new, self.kind, column)
                else:
                    frame.write.parquet(new.uri)
        table = DeltaTable.at(self.location)
        written = table.read() if table else frame.sparkSession.read.parquet(self.location.pattern)
        return _count(written.where(col(column) == self.period) if column else written, counts)

    def _write_single_file(self, frame: DataFrame, counts: Mapping[str, Column] | None) -> dict[str, int]:
        frame = frame.select("*").cache()
        try:
            counted = _count(frame, counts)
            with self._replacement() as new, tempfile.TemporaryDirectory() as folder:
                SINGLE_FILES[self.suffix](_flat(frame), Path(folder, "file"), new.parent / "parts")
                new.upload(str(Path(folder, "file")))
        finally:
            frame.unpersist()
        return counted

    @contextmanager
    def _replacement(self) -> Iterator[Location]:
        """A place beside the output, whose content takes the output's place once it is whole."""
        work = self.location.parent / f"sortyard-{uuid.uuid4().hex}.tmp"
        try:
            yield work / "new"
            self.location.delete()
            (work / "new").move_to(self.location)
        finally:
            work.delete()


def _count(frame: DataFrame, counts: Mapping[str, Column] | None) -> dict[str, int]:
    conditions = {"rows": F.lit(True), **(counts or {})}
    return frame.agg(*(F.count_if(met).alias(name) for name, met in conditions.items())).head().asDict()  # type: ignore[union-attr]


def _flat(frame: DataFrame) -> DataFrame:
    """Turn what a cell cannot hold into text: lists and records into JSON, bytes into Base64."""

    def cell(name: str, kind: str) -> Column:
        if kind.startswith(("array", "struct", "map")):
            return F.to_json(col(name))
        return F.base64(col(name)) if kind == "binary" else col(name)

    return frame.select(*(cell(name, kind).alias(name) for name, kind in frame.dtypes))
