"""Open what `reuse` compares: the input, and the table or index in which its sources are sought."""

from dataclasses import dataclass, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import AtomicType, BinaryType

from sortyard.errors import InputError
from sortyard.reuse.documents import documents, fingerprinted
from sortyard.reuse.index import KIND, Index
from sortyard.reuse.meeting import QUERY, SOURCE
from sortyard.runtime.columns import find_columns, optional_column
from sortyard.runtime.dates import read_dates
from sortyard.runtime.files import Location
from sortyard.runtime.identifiers import require_unique
from sortyard.runtime.reading import Table
from sortyard.settings.reuse import ReuseSettings


@dataclass(frozen=True)
class Collection:
    """A user's table as documents, and the names and type that its columns have."""

    rows: DataFrame
    key: str
    id_type: str
    date: str | None

    @classmethod
    def of(cls, table: Table, key: str, text: str, date: str | None, roles: int) -> "Collection":
        frame = table.frame
        (key,), (text,) = find_columns(frame, [key]), find_columns(frame, [text])
        for name in (key, text):
            kind = frame.schema[name].dataType
            if not isinstance(kind, AtomicType) or isinstance(kind, BinaryType):
                raise InputError(f"The column {name!r} holds {kind.simpleString()}.", "Turn it into text.")
        require_unique(frame, key)
        date = None if date == "" else optional_column(frame, date, "date", "year")
        rows = documents(frame, key, text, read_dates(frame, date) if date else F.lit(None), roles)
        return cls(rows, key, dict(frame.dtypes)[key], date)


@dataclass(frozen=True)
class Comparison:
    batch: Collection
    fresh: DataFrame
    """The documents that this run fingerprints."""
    source_id_type: str
    index: Index | None = None
    outdated: int = 0
    """Documents of a batch that is run again, of which the index has a later version."""

    @classmethod
    def of(cls, settings: ReuseSettings, source: Table, against: Table | None) -> "Comparison":
        roles = QUERY if against else QUERY | SOURCE
        batch = Collection.of(source, settings.id, settings.text, settings.date, roles)
        if settings.index:
            index = Index.at(Location(settings.index))
            rerun = index.rerun(batch.rows)
            fresh = index.numbered(fingerprinted(batch.rows), rerun)
            return cls(batch, fresh, index.id_type(batch.id_type), index, rerun.outdated if rerun else 0)
        if against is None:
            return cls(batch, fingerprinted(batch.rows), batch.id_type)
        if against.delta and against.delta.kind == KIND:
            index = Index.at(against.delta.location)
            return cls(batch, fingerprinted(batch.rows), index.head["id_type"], index)
        key, text = settings.against_id or settings.id, settings.against_text or settings.text
        date = (
            optional_column(against.frame, None, batch.date.casefold(), "date", "year") if batch.date else ""
        )
        try:
            others = Collection.of(against, key, text, date, SOURCE)
        except InputError as error:
            hint = "Its columns are named with --against-id and --against-text."
            raise InputError(f"In --against: {error}", hint) from None
        batch = batch if others.date else replace(batch, date=None)
        return cls(batch, fingerprinted(batch.rows.union(others.rows)), others.id_type)

    def stored(self, fresh: DataFrame, filing: bool) -> DataFrame | None:
        """The index's documents, but for those that the batch being filed replaces."""
        filed = self.index.documents() if self.index else None
        return filed.join(fresh.select("id"), "id", "anti") if filed and filing else filed
