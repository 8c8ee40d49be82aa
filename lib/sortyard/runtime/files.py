"""Files at any URI that Spark reads, through Hadoop's file systems."""

import copy
import io
import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from pyspark.sql import SparkSession

from sortyard.errors import OutputError, SettingsError, redacted
from sortyard.runtime.session import jvm


class Location:
    """A file, folder or glob."""

    def __init__(self, uri: str) -> None:
        if redacted(uri) != uri:  # Hadoop would repeat them in its log, and Delta in the table's
            raise SettingsError(f"The URI {uri} was given with credentials.", "Put them in Spark's settings.")
        has_root = re.match(r"/|[\w+.-]+:/", uri)
        self.path: Any = jvm().org.apache.hadoop.fs.Path(uri if has_root else f"./{uri}")
        self.system: Any = self.path.getFileSystem(SparkSession.active()._jsc.hadoopConfiguration())
        if self.system.getScheme() == "file":  # no .crc files, which go stale when a user saves the file
            self.system = self.system.getRaw()
            if not self.path.isAbsolute():  # the JVM stays in the folder where it started
                self.path = jvm().org.apache.hadoop.fs.Path(str(Path.cwd()), self.path)
        self.uri: str = self.system.makeQualified(self.path).toString()

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.uri}/{name}")

    def exists(self) -> bool:
        return bool(self.system.exists(self.path))

    @property
    def parent(self) -> "Location":
        return Location(self.uri.rpartition("/")[0] + "/")

    @property
    def local(self) -> Path | None:
        """The path on this machine, unless the place is in another file system."""
        return Path(self.uri.removeprefix("file:")) if self.uri.startswith("file:") else None

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def pattern(self) -> str:
        """What to give Spark's readers, which take every path for a glob."""
        return re.sub(r"([\[\]{}*?\\])", r"\\\1", self.uri) if self.exists() else self.uri

    @property
    def url(self) -> str:
        """With spaces and the like escaped, as in Spark's `_metadata.file_path`."""
        return str(jvm().org.apache.hadoop.fs.Path(self.uri).toUri().toString())

    def is_folder(self) -> bool:
        return bool(self.system.isDirectory(self.path))

    def size(self) -> int:
        return int(self.system.getFileStatus(self.path).getLen())

    def sizes(self) -> Iterator[int]:
        """Of what one listing of this folder holds."""
        return (int(status.getLen()) for status in self.system.listStatus(self.path))

    def children(self) -> list["Location"]:
        return [self._at(status) for status in self.system.listStatus(self.path)]

    def files(self) -> Iterator["Location"]:
        """The data files here, in order of name, without hidden ones and Excel's lock files."""
        if self.exists() and not self.is_folder():
            yield self
            return
        if not self.exists() and not re.search(r"[*?[{]", self.uri):
            return
        found = self.system.listStatus(self.path) if self.exists() else self.system.globStatus(self.path)
        for child, status in sorted(((self._at(each), each) for each in found or ()), key=lambda p: p[0].uri):
            if not child.name.startswith(("_", ".", "~$")):
                yield from child.files() if status.isDirectory() else [child]

    def _at(self, status: Any) -> "Location":
        """A place that this file system has listed, made with two calls to Java in place of twenty."""
        found = copy.copy(self)
        found.path = status.getPath()
        found.uri = found.path.toString()
        return found

    def open(self) -> BinaryIO:
        """Read the file's bytes, unpacked if its name says that it is compressed."""
        codec = _codecs().getCodec(self.path)
        if codec is None and self.local:
            return self.local.open("rb")
        stream = self.system.open(self.path)
        return io.BufferedReader(_JavaStream(codec.createInputStream(stream) if codec else stream), 1 << 18)

    def write(self, content: bytes) -> None:
        """Make or replace a small file."""
        with closing(self.system.create(self.path, True)) as stream:
            stream.write(content, 0, len(content))

    def delete(self) -> None:
        self.system.delete(self.path, True)

    def move_to(self, target: "Location") -> None:
        if not self.system.rename(self.path, target.path):
            raise OutputError(f"Could not move {self.uri} to {target.uri}.", "Check the folder's rights.")

    def upload(self, local: str) -> None:
        """Copy a local file or folder here."""
        source, files = Location(f"file:{Path(local).absolute()}"), jvm().org.apache.hadoop.fs.FileUtil
        files.copy(source.system, source.path, self.system, self.path, False, True, self.system.getConf())

    def download(self, local: str) -> None:
        """Copy this file or folder to a local one, without the hidden files that Spark leaves in folders."""
        if not self.is_folder():
            self.system.copyToLocalFile(False, self.path, jvm().org.apache.hadoop.fs.Path(local), True)
            return
        Path(local).mkdir(parents=True, exist_ok=True)
        for child in self.children():
            if not child.name.startswith(("_", ".")):  # some stores still list a deleted `_temporary`
                child.download(f"{local}/{child.name}")


@cache
def _codecs() -> Any:
    hadoop = SparkSession.active()._jsc.hadoopConfiguration()
    return jvm().org.apache.hadoop.io.compress.CompressionCodecFactory(hadoop)


class _JavaStream(io.RawIOBase):
    def __init__(self, stream: Any) -> None:
        self.stream, self.ahead = stream, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Text is asked for in small pieces, and each call to Java may take 40 ms."""
        if count := self.ahead.readinto(buffer):
            return count
        self.ahead = io.BytesIO(self.stream.readNBytes(1 << 20))
        return self.ahead.readinto(buffer)

    def close(self) -> None:
        if not self.closed:
            self.stream.close()
        super().close()
