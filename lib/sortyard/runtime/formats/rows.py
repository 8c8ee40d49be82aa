"""Check that all of a delimited file keeps to its layout, and copy one that does not."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sortyard.runtime.files import Location
from sortyard.runtime.formats.decoding import decoded
from sortyard.runtime.formats.header import filled
from sortyard.runtime.formats.layout import Layout
from sortyard.runtime.formats.left_out import reject, work_folder, written
from sortyard.settings.base import Reading

_REMEDY = "Put fields that hold a separator, a quote or a line break in quotes and double the quotes inside"
_TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class Checked:
    file: Location
    layout: Layout
    line_breaks: bool
    """Whether any field holds one."""
    last: list[str]


def check_rows(file: Location, layout: Layout, options: Reading) -> Checked:
    """Stop at the first malformed row, naming its line; or, with `--rejects`, give a copy without such."""
    line_breaks, whole, ends, last = False, True, set(), []
    for line, lines, row, fault in _records(file, layout):
        if fault:
            reject(file, line, fault, "".join(lines), _REMEDY)
            whole = False
        elif filled(row[:1]) or filled(row):
            line_breaks, last = line_breaks or len(lines) > 1, row
        ends.add(lines[-1][len(lines[-1].rstrip("\r\n")) :])
    # Where Spark reads a file as a whole, it takes the first line's end for that of all.
    if whole and (len(ends - {""}) < 2 or (layout.is_utf8 and not line_breaks)):
        return Checked(file, layout, line_breaks, last)
    copy = work_folder(options) / "rows.csv"
    with written(copy) as stream:
        for _, lines, _, fault in _records(file, layout):
            stream.write("" if fault else "".join(lines).rstrip("\r\n") + "\n")
    return Checked(copy, replace(layout, encoding="utf-8"), line_breaks, last)


def last_row(file: Location, layout: Layout) -> list[str]:
    """The last filled row of a UTF-8 file with one row on each line, unless it is compressed."""
    if file.name.endswith((".gz", ".bz2")):
        return []
    stream = file.system.open(file.path)
    stream.seek(max(0, file.size() - _TAIL_BYTES))
    tail = bytes(stream.readNBytes(_TAIL_BYTES)).splitlines()[1:]
    stream.close()
    rows = (next(csv.reader([line.decode(errors="replace")], **layout.dialect)) for line in reversed(tail))
    return next(filter(filled, rows), [])


def _records(file: Location, layout: Layout) -> Iterator[tuple[int, list[str], list[str], str | None]]:
    """Each row's first line number, lines, fields and fault. A faulty quote spoils only its first line."""
    again: deque[str] = deque()
    lines: list[str] = []
    with decoded(file, layout.encoding) as text:

        def feed() -> Iterator[str]:
            while each := (again.popleft() if again else text.readline()):
                lines.append(each)
                yield each

        line, count, width = 1, 0, len(layout.names)
        while True:
            try:
                for row in csv.reader(feed(), strict=True, **layout.dialect):
                    count, fault = count + 1, None
                    if (len(row) != width or layout.blank) and count > len(layout.top) and filled(row):
                        fault = _fault(row, layout)
                    yield line, lines, row, fault
                    line += len(lines)
                    lines.clear()
                return
            except csv.Error as error:
                is_open = "end of data" in str(error)
                yield line, lines[:1], [], "a quote is not closed" if is_open else str(error)
                again.extendleft(reversed(lines[1:]))
                line += 1
                lines.clear()


def _fault(row: list[str], layout: Layout) -> str | None:
    if len(row) != len(layout.names):
        return f"it has {len(row)} fields where {len(layout.names)} are expected"
    return "it has a value in a column with no name" if filled([row[at] for at in layout.blank]) else None
