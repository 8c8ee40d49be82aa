"""Delta tables and the stamp that says which command wrote one, in which format."""

import json
import re
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from sortyard.errors import InputError
from sortyard.runtime.columns import quoted
from sortyard.runtime.files import Location
from sortyard.runtime.locks import committing
from sortyard.runtime.recovery import finish_commits
from sortyard.runtime.session import jvm
from sortyard.runtime.together import Prepared
from sortyard.runtime.transaction import Transaction

FORMAT_VERSION = 1
COLUMN_MAPPING = "delta.columnMapping.mode"
INDEXED_COLUMNS = "delta.dataSkippingNumIndexedCols"


@dataclass(frozen=True)
class DeltaTable:
    """One version of a table."""

    location: Location
    version: int
    properties: dict[str, str]

    @classmethod
    def at(cls, location: Location) -> "DeltaTable | None":
        """The latest version of the table here, if there is one."""
        finish_commits(location)
        if not (location / "_delta_log").exists():
            return None
        spark = SparkSession.active()._jsparkSession
        table = jvm().io.delta.tables.DeltaTable
        if not table.isDeltaTable(spark, location.uri):
            return None
        snapshot = table.forPath(spark, location.uri).deltaLog().unsafeVolatileSnapshot()
        properties = json.loads(snapshot.metadata().json())["metaData"]["configuration"]
        if int(found := properties.get("sortyard.format", 0)) > FORMAT_VERSION:
            raise InputError(
                f"{location.uri} has format {found}; this Sortyard reads up to {FORMAT_VERSION}.",
                "Upgrade Sortyard.",
            )
        return cls(location, snapshot.version(), properties)

    @property
    def kind(self) -> str | None:
        """The command that wrote the table; None for a user's own."""
        return self.properties.get("sortyard.kind")

    @property
    def period_column(self) -> str | None:
        return self.properties.get("sortyard.period")

    def read(self) -> DataFrame:
        reader = SparkSession.active().read.format("delta").option("versionAsOf", self.version)
        return reader.load(self.location.uri)

    def prepare_period(self, frame: DataFrame, period: str) -> Prepared:
        """Replace one period's rows, leaving the other periods alone."""
        if _needs_mapping(frame) and COLUMN_MAPPING not in self.properties:
            table = f"delta.{quoted(self.location.uri)}"
            with committing(self.location):
                frame.sparkSession.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('{COLUMN_MAPPING}' = 'name')")
        where = f"{self.period_column} = '{period}'"
        return Transaction(self.location).prepare(frame, "Overwrite", replaceWhere=where, mergeSchema="true")


def prepare_delta(
    frame: DataFrame, location: Location, kind: str, period_column: str | None = None
) -> Prepared:
    """Create a stamped table, or replace its content as a new version, in one commit."""
    transaction = Transaction(location)
    kept = {k: v for k, v in transaction.properties.items() if not k.startswith("sortyard.")}
    properties = kept | stamp(kind) | ({"sortyard.period": period_column} if period_column else {})
    if kind == "score":  # the least and greatest of every result column cost an eighth of a run
        properties.setdefault(INDEXED_COLUMNS, "1")
    if _needs_mapping(frame):
        properties.setdefault(COLUMN_MAPPING, "name")
    transaction.define(frame, properties, [period_column] if period_column else [])
    return transaction.prepare(frame, "Overwrite")


def write_delta(frame: DataFrame, location: Location, kind: str) -> None:
    prepare_delta(frame, location, kind).commit()


def stamp(kind: str) -> dict[str, str]:
    return {"sortyard.kind": kind, "sortyard.format": str(FORMAT_VERSION)}


def is_vacant(location: Location) -> bool:
    """Whether a place with no table holds nothing, or only the files of a first write that never ended."""
    if not location.exists():
        return True
    return location.is_folder() and ((location / "_delta_log").exists() or not location.children())


def _needs_mapping(frame: DataFrame) -> bool:
    """Delta keeps names with spaces or punctuation only by column mapping, which not every reader knows."""
    names = re.findall(r'"name":("(?:[^"\\]|\\.)*")', frame.schema.json())
    return any(re.search(r"[ ,;{}()\n\t=]", json.loads(name)) for name in names)
