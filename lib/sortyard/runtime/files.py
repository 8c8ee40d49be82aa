"""Files at any URI that Spark reads, through Hadoop's file systems."""

from typing import Any

from pyspark.sql import SparkSession

from sortyard.runtime.session import jvm


class Location:
    """A file, folder or glob."""

    def __init__(self, uri: str) -> None:
        self.path: Any = jvm().org.apache.hadoop.fs.Path(uri)
        self.system: Any = self.path.getFileSystem(SparkSession.active()._jsc.hadoopConfiguration())
        self.uri: str = self.system.makeQualified(self.path).toString()

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.uri}/{name}")

    def exists(self) -> bool:
        return bool(self.system.exists(self.path))

    def upload(self, local: str) -> None:
        """Copy a local file here."""
        self.system.copyFromLocalFile(False, True, jvm().org.apache.hadoop.fs.Path(local), self.path)

    def download(self, local: str) -> None:
        """Copy this file to a local one."""
        self.system.copyToLocalFile(False, self.path, jvm().org.apache.hadoop.fs.Path(local), True)
