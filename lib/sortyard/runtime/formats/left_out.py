"""Account for the rows that a reader leaves out: in the summary's notes, and in the file of `--rejects`."""

import csv
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from py4j.protocol import Py4JError
from pyspark import SparkFiles
from pyspark.sql import SparkSession

from sortyard.errors import InputError, OutputError, SetupError
from sortyard.runtime.files import Location
from sortyard.runtime.session import is_local
from sortyard.settings.base import Reading

FORMULA = r"^(?![+-][\d.,]*$)\s*[=+\-@]"
_HEADER = b"file,line,reason,row\r\n"


@dataclass
class LeftOut:
    """What one command's reads have left out."""

    local: Path
    notes: list[str] = field(default_factory=list)
    rejected: int = 0
    writing: TextIO | None = None
    copies: list[Location] = field(default_factory=list)


_current: ContextVar[LeftOut] = ContextVar("left_out")


@contextmanager
def accounting() -> Iterator[LeftOut]:
    with tempfile.TemporaryDirectory() as folder:
        account = LeftOut(Path(folder, "rejects.csv"))
        token = _current.set(account)
        try:
            yield account
        finally:
            _current.reset(token)
            for copy in account.copies:
                with suppress(Py4JError):  # if Java has died, that is the fault to tell
                    copy.delete()


def remark(note: str) -> None:
    """Tell the user, in the summary, of something in a file that was not taken for data."""
    if (account := _current.get(None)) and note not in account.notes:
        account.notes.append(note)


@contextmanager
def rejecting(options: Reading, source: Location) -> Iterator[None]:
    """Let `reject` take rows for the length of a block, then write those of the whole command so far."""
    if options.rejects is None:
        yield
        return
    target, account = _target(options, options.rejects, source), _current.get()
    with account.local.open("a", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        stream.write("" if stream.tell() else _HEADER.decode())
        account.writing = stream
        try:
            yield
        finally:
            account.writing = None
    target.upload(str(account.local))


def reject(file: Location, line: int, reason: str, row: str, remedy: str = "Mend it") -> None:
    """Set a malformed row aside if that is allowed, or stop the run."""
    account, row = _current.get(None), row.rstrip("\r\n")
    if account is None or account.writing is None:
        raise InputError(
            f"The row at line {line} of {file.name} is malformed: {reason}. It reads {row[:80]!r}.",
            f"{remedy}, or set such rows aside with --rejects FILE.csv.",
        )
    cells = (file.name, str(line), reason, row)
    csv.writer(account.writing).writerow(re.sub(FORMULA, r"'\g<0>", cell) for cell in cells)
    account.rejected += 1


def work_folder(options: Reading) -> Location:
    """A folder for the mended copy of a file, which every worker reaches and which goes with the command."""
    if not options.staging and not is_local(SparkSession.active()):
        raise SetupError(
            "On a cluster, this input is read from a mended copy.", "Name a folder with --staging."
        )
    folder = Location(options.staging or f"file:{SparkFiles.getRootDirectory()}") / uuid.uuid4().hex
    folder.system.mkdirs(folder.path)
    folder.system.deleteOnExit(folder.path)  # for a killed Python; Hadoop's S3 connector ignores it
    if account := _current.get(None):
        account.copies.append(folder)
    return folder


@contextmanager
def written(file: Location) -> Iterator[TextIO]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="") as stream:
        yield stream  # type: ignore[misc]
        stream.flush()
        file.upload(stream.name)


def _target(options: Reading, name: str, source: Location) -> Location:
    target = Location(name)
    others = [str(value) for key, value in options if key != "rejects" and isinstance(value, str | Path)]
    taken = {source.uri, *(Location(each).uri for each in others if each.endswith(target.name))}
    if target.is_folder() or any(f"{target.uri}/".startswith(f"{uri}/") for uri in taken):
        raise OutputError(f"{name} is a folder, or in use by this command.", "Give --rejects another name.")
    if target.exists() and not options.overwrite:
        with target.open() as stream:
            if stream.read(len(_HEADER)) != _HEADER:
                raise OutputError(f"{name} exists.", "Give --rejects another name, or add --overwrite.")
    return target
