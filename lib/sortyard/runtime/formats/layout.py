"""Work out how a delimited file is laid out."""

import csv
import re
from dataclasses import dataclass, field
from typing import Any

import clevercsv

from sortyard.errors import InputError
from sortyard.runtime.files import Location
from sortyard.runtime.formats.decoding import decoded, encoding_of
from sortyard.runtime.formats.header import filled, find_header
from sortyard.settings.base import Reading

SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 1 << 20
QUOTING: dict[str, dict[str, Any]] = {
    "doubled": {},
    "backslash": {"escapechar": "\\", "doublequote": False},
    "none": {"quoting": csv.QUOTE_NONE},
}
csv.field_size_limit(2**30)


@dataclass(frozen=True)
class Layout:
    encoding: str
    separator: str
    padded: bool
    """Whether a space follows each separator."""
    quoting: str
    names: tuple[str, ...]
    top: tuple[tuple[str, ...], ...]
    """The rows above the data: titles, the header and units."""
    blank: tuple[int, ...]
    """The places of columns with no name and no values."""
    sample: list[list[str]] = field(compare=False)

    @property
    def dialect(self) -> dict[str, Any]:
        return {"delimiter": self.separator, "skipinitialspace": self.padded, **QUOTING[self.quoting]}

    @property
    def is_utf8(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig")


def find_layout(file: Location, options: Reading, last: Layout | None = None) -> Layout:
    """`last` is the layout of the file before, in a folder."""
    encoding = encoding_of(file, options)
    with decoded(file, encoding) as text:
        lines, whole = text.readlines(SAMPLE_CHARACTERS), not text.read(1)
    separator = _separator(lines[:60], last)
    padded = any(
        re.fullmatch(rf"[^{separator}]+([{separator}] [^{separator}]+)+", line) for line in lines[:1]
    )
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    styles = [style for style in QUOTING if style != "none" or separator == "\t"]
    quoting = next((style for style in styles if _parses(lines, whole, dialect, style)), "doubled")
    rows = list(csv.reader(lines, **dialect, **QUOTING[quoting]))
    if not any(map(filled, rows[:SAMPLE_LINES])):
        raise InputError(f"{file.name} is empty.", "Give a file with a header and rows.")
    start, names = find_header(rows[:SAMPLE_LINES], options.columns, file.name)
    top, data = tuple(map(tuple, rows[:start])), list(filter(filled, rows[start:]))
    unnamed = (at for at, name in enumerate(names) if name == f"column_{at + 1}")
    blank = tuple(at for at in unnamed if data and not any(filled(row[at : at + 1]) for row in data))
    return Layout(encoding, separator, padded, quoting, tuple(names), top, blank, data[:-1][:SAMPLE_LINES])


def _separator(lines: list[str], last: Layout | None) -> str:
    """Sniffing is slow, and a file with the header of the one before has its separator."""
    header = list(last.top[-1]) if last and last.top else []
    if last and len(header) > 1 and header in csv.reader(lines, **last.dialect):
        return last.separator
    sample = "".join(line[:300].rstrip("\r\n") + "\n" for line in lines).replace("\0", "")
    sniffed = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|") if sample.strip() else None
    return (sniffed and sniffed.delimiter) or ","


def _parses(lines: list[str], whole: bool, dialect: dict[str, Any], quoting: str) -> bool:
    """Whether the sample keeps to a style of quoting; it may end inside a quoted field."""
    try:
        rows = list(csv.reader(lines, strict=True, **dialect, **QUOTING[quoting]))
    except csv.Error as error:
        return "end of data" in str(error) and not whole and quoting == "doubled"
    # With a backslash for escape, Python's reader lets text follow a closing quote.
    return quoting != "backslash" or (bool(rows) and any('\\"' in line for line in lines))
