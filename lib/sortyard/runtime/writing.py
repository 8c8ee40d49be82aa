"""The one table writer. It replaces nothing by accident, and a failed run leaves what was there."""

import tempfile
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import OutputError
from sortyard.runtime.columns import col, free_name
from sortyard.runtime.delta import DeltaTable, is_vacant, prepare_delta
from sortyard.runtime.files import Location
from sortyard.runtime.formats.delimited import write_csv
from sortyard.runtime.formats.workbook import write_workbook
from sortyard.runtime.frames import held
from sortyard.runtime.reading import Table
from sortyard.runtime.sharing import require_shared
from sortyard.runtime.together import Prepared, together

FileWriter = Callable[[DataFrame, Path, Location], None]
SINGLE_FILES: dict[str, FileWriter] = {".csv": write_csv, ".xlsx": write_workbook}
NEVER_REPLACED = {"ledger", "reuse index"}


class Destination:
    """A place that a command may write to. Make it before the work, so that a refusal comes early."""

    def __init__(
        self, uri: str, kind: str, overwrite: bool, source: Table | None = None, period: str | None = None
    ) -> None:
        self.name, self.kind, self.period = uri, kind, period
        self.location = Location(uri)
        self.suffix = Path(self.location.name.lower()).suffix
        self.is_delta = self.suffix not in (".parquet", *SINGLE_FILES)
        self.is_single_file = self.suffix in SINGLE_FILES
        if self.suffix != ".xlsx":  # a workbook is written by the driver alone
            require_shared(self.location)
        self.existing = DeltaTable.at(self.location)
        if self.existing and (self.existing.kind in NEVER_REPLACED or not self.is_delta):
            raise OutputError(f"{uri} is a {self.existing.kind or 'Delta'} table.", "Choose another output.")
        self.occupied = not self.existing and not is_vacant(self.location)
        entries = self.location.children() if self.occupied and self.location.is_folder() else []
        if not all(entry.name.startswith(("part-", ".part-", "_", "._SUCCESS")) for entry in entries):
            raise OutputError(f"{uri} is a folder with other files in it.", "Choose another output.")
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
        taken = not self.existing.read().where(col(column) == F.lit(self.period)).isEmpty()
        return f"already holds period {self.period}" if taken else None

    def write(self, frame: DataFrame, counts: Mapping[str, Column] | None = None) -> dict[str, int]:
        """Write the rows. Give their number as `rows`, and how many meet each condition in `counts`."""
        with together() as writes:
            return _count(writes.add(self.prepare(frame)).rows(), counts)

    def prepare(self, frame: DataFrame) -> Prepared:
        """Write the rows out of sight, for `together` to commit."""
        same_kind = self.existing if self.existing and self.existing.kind == self.kind else None
        kept_by = same_kind.period_column if same_kind else None
        column = (kept_by or free_name("period", frame.columns)) if self.period else None
        if column and free_name(column, frame.columns) != column:
            raise OutputError(f"{self.name} keeps its periods in {column!r}.", "Rename that input column.")
        if column:
            frame = frame.withColumn(column, F.lit(self.period))
        if same_kind and kept_by and self.period:
            return same_kind.prepare_period(frame, self.period)
        if self.is_delta and not self.occupied:
            return prepare_delta(frame, self.location, self.kind, column)
        if self.is_single_file:
            return self.prepare_file(frame, SINGLE_FILES[self.suffix])
        with ExitStack() as stack:
            new = self._aside(stack)
            if self.is_delta:
                inner = prepare_delta(frame, new, self.kind, column)
                inner.commit()
                return self._replacing(new, inner.rows, stack.pop_all())
            frame.write.parquet(new.uri)
            return self._replacing(new, lambda: frame.sparkSession.read.parquet(new.pattern), stack.pop_all())

    def prepare_file(self, frame: DataFrame, write: FileWriter) -> Prepared:
        """Prepare a single file, which `write` makes on the local disk."""
        with ExitStack() as stack, tempfile.TemporaryDirectory() as folder:
            rows, new = stack.enter_context(held(frame)), self._aside(stack)
            write(_flat(rows), Path(folder, "file"), new.parent / "parts")
            new.upload(str(Path(folder, "file")))
            return self._replacing(new, lambda: rows, stack.pop_all())

    def _aside(self, stack: ExitStack) -> Location:
        """A place beside the output, which goes when the stack is closed."""
        work = self.location.parent / f"sortyard-{uuid.uuid4().hex}.tmp"
        stack.callback(work.delete)
        return work / "new"

    def _replacing(self, new: Location, rows: Callable[[], DataFrame], stack: ExitStack) -> Prepared:
        def commit() -> None:
            with stack:
                # A local file is renamed over the old one in one step. No file system does that for a folder.
                in_one_step = new.uri.startswith("file:") and not (
                    new.is_folder() or self.location.is_folder()
                )
                if in_one_step or not self.location.exists():
                    new.move_to(self.location)
                    return
                self.location.move_to(old := new.parent / "old")
                cleanup = stack.pop_all()  # `old` is the only copy until one of these moves is done
                try:
                    new.move_to(self.location)
                except BaseException:
                    old.move_to(self.location)
                    cleanup.close()
                    raise
                cleanup.close()

        return Prepared(rows, commit, stack.close)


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
