"""A Delta write in two steps, first the files and then the commit, which `DataFrameWriter` does as one."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from sortyard.errors import OutputError
from sortyard.runtime.files import Location
from sortyard.runtime.frames import local_frame
from sortyard.runtime.locks import committing
from sortyard.runtime.session import jvm
from sortyard.runtime.sharing import require_shared
from sortyard.runtime.together import Intent, Prepared

_CONFLICT = re.compile(r"io\.delta\.exceptions\.(Concurrent|MetadataChanged|ProtocolChanged)")


class Transaction:
    """Starts from the table's latest `version`, which is -1 where there is no table yet."""

    def __init__(self, location: Location) -> None:
        self.location, self._spark = location, SparkSession.active()
        self._delta = jvm().org.apache.spark.sql.delta
        self._log = self._delta.DeltaLog.forTable(self._spark._jsparkSession, location.uri)
        self._open = self._log.startTransaction()
        self.version: int = self._open.readVersion()
        self._partitions: Sequence[str] = self._described()["partitionColumns"]
        self._first_properties: dict[str, str] = {}

    @property
    def properties(self) -> dict[str, str]:
        return self._described()["configuration"]

    def define(self, frame: DataFrame, properties: Mapping[str, str], partitions: Sequence[str] = ()) -> None:
        """Give the table this frame's columns and these properties, in place of any that it has."""
        self._partitions, self._first_properties = partitions, dict(properties)
        if self.version >= 0:  # a new table is defined by its first write
            schema = frame._jdf.schema().asNullable().json()
            self._open.updateMetadataForNewTableInReplace(
                self._metadata(schemaString=schema, partitionColumns=partitions, configuration=properties)
            )

    def set_properties(self, properties: Mapping[str, str]) -> None:
        """Change properties. The commit then fails if another such commit has come since `version`."""
        self._open.updateMetadata(self._metadata(configuration={**self.properties, **properties}), False)

    def prepare(self, frame: DataFrame, mode: str, **options: str) -> Prepared:
        """Write the files. `mode` is `Append` or `Overwrite`, and the options are Delta's own."""
        require_shared(self.location)
        session, scala = self._spark._jsparkSession, jvm().PythonUtils
        none, saving = jvm().scala.Option.empty(), jvm().org.apache.spark.sql.SaveMode.valueOf(mode)
        partitions, properties = scala.toSeq(list(self._partitions)), scala.toScalaMap(self._first_properties)
        options = {"partitionOverwriteMode": "static", **options}
        settings = self._delta.DeltaOptions(scala.toScalaMap(options), session.sessionState().conf())
        command = self._delta.commands.WriteIntoDelta(
            self._log, saving, settings, partitions, properties, frame._jdf, none, none
        )
        actions = command.write(self._open, session, none, False)
        listed = jvm().java.util.ArrayList(jvm().scala.collection.JavaConverters.seqAsJavaList(actions))
        added = [action for action in listed if action.getClass().getSimpleName() == "AddFile"]
        files = [action.absolutePath(self._log).toString() for action in added]
        some = jvm().scala.Option.apply
        write = getattr(self._delta, "DeltaOperations$Write")
        operation = write(saving, some(partitions), some(options.get("replaceWhere")), none)

        def discard() -> None:
            for file in files:
                Location(file).delete()

        def commit() -> None:
            try:
                with committing(self.location):
                    self._open.commit(actions, operation)
            except Py4JJavaError as error:
                if not _CONFLICT.search(str(error)):
                    raise
                discard()
                raise overtaken(self.location) from None

        def plan() -> dict[str, Any]:
            if self._log.update(False, none, none).version() != self.version:
                raise overtaken(self.location)
            return {
                "table": self.location.uri,
                "version": self.version,
                "id": self._open.txnId(),
                "metadata": self._described(),
                "defines": bool(self._first_properties),
                "actions": [action.json() for action in listed],
            }

        return Prepared(lambda: self._read(files), commit, discard, Intent(self.location, plan))

    def replay(self, plan: Mapping[str, Any]) -> None:
        """Make the commit that another driver planned from this same version."""
        metadata = self._metadata(**plan["metadata"])
        if plan["defines"] and self.version >= 0:
            self._open.updateMetadataForNewTableInReplace(metadata)
        elif plan["metadata"] != self._described():
            self._open.updateMetadata(metadata, False)
        actions = [self._delta.actions.Action.fromJson(action) for action in plan["actions"]]
        operation = getattr(getattr(self._delta, "DeltaOperations$ManualUpdate$"), "MODULE$")
        self._open.commit(jvm().PythonUtils.toSeq(actions), operation)

    def _read(self, files: list[str]) -> DataFrame:
        """The columns that the files hold, which are all but those that the table is partitioned by."""
        described = self._described()
        named = StructType.fromJson(json.loads(described["schemaString"]))
        if not files:
            return local_frame([], named).drop(*described["partitionColumns"])
        stored = StructType.fromJson(json.loads(described["schemaString"], object_hook=_as_stored))
        frame = self._spark.read.schema(stored).parquet(
            *(re.sub(r"([\[\]{}*?\\])", r"\\\1", f) for f in files)
        )
        return frame.toDF(*named.names).drop(*described["partitionColumns"])

    def _described(self) -> dict[str, Any]:
        return json.loads(self._open.metadata().json())["metaData"]

    def _metadata(self, **changes: Any) -> Any:
        return self._delta.actions.Action.fromJson(json.dumps({"metaData": self._described() | changes}))


def overtaken(location: Location) -> OutputError:
    return OutputError(f"Another run changed {location.uri} while this one worked.", "Run this one again.")


def _as_stored(part: dict[str, Any]) -> dict[str, Any]:
    """Under column mapping, a column has another name in the files."""
    name = part["metadata"].get("delta.columnMapping.physicalName") if "nullable" in part else None
    return part | {"name": name} if name else part
