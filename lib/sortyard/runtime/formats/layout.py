"""Work out how a delimited file is laid out, and check that all of it keeps to that."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

import clevercsv

from sortyard.errors import InputError
from sortyard.runtime.files import Location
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
    """The rows above the data, ending with the header."""

    @property
    def is_utf8(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig")


def find_layout(file: Location, options: Reading) -> Layout:
    with file.open() as raw:
        encoding = options.encoding or json.detect_encoding(raw.read(4))  # by the byte-order mark
    with _text(file, encoding) as text:
        lines, whole = text.readlines(SAMPLE_CHARACTERS), not text.read(1)
    sample = "".join(line[:300].rstrip("\r\n") + "\n" for line in lines[:60]).replace("\0", "")
    sniffed = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|") if sample.strip() else None
    separator = (sniffed and sniffed.delimiter) or ","
    padded = any(
        re.fullmatch(rf"[^{separator}]+([{separator}] [^{separator}]+)+", line) for line in lines[:1]
    )
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    styles = [style for style in QUOTING if style != "none" or separator == "\t"]
    quoting = next((style for style in styles if _parses(lines, whole, dialect, style)), "doubled")
    rows = list(islice(csv.reader(lines, **dialect, **QUOTING[quoting]), SAMPLE_LINES))
    if not any(map(filled, rows)):
        raise InputError(f"{file.name} is empty.", "Give a file with a header and rows.")
    start, names = find_header(rows, options.columns, file.name)
    return Layout(encoding, separator, padded, quoting, tuple(names), tuple(map(tuple, rows[:start])))


def check_rows(file: Location, layout: Layout) -> bool:
    """Stop at the first malformed row, naming its line. Tell whether any field holds a line break."""
    with _text(file, layout.encoding) as text:
        reader = csv.reader(
            text,
            delimiter=layout.separator,
            skipinitialspace=layout.padded,
            strict=True,
            **QUOTING[layout.quoting],
        )
        width, rows, line = len(layout.names), 0, 0
        try:
            for rows, row in enumerate(reader, 1):
                if len(row) != width and rows > len(layout.top) and filled(row):
                    raise csv.Error(f"it has {len(row)} fields where {width} are expected")
                line = reader.line_num
        except csv.Error as error:
            raise InputError(
                f"The row at line {line + 1} of {file.name} is malformed: {error}.",
                "Put fields that hold a separator, a quote or a line break in quotes, and double the "
                "quotes inside them.",
            ) from None
    return line > rows


def _parses(lines: list[str], whole: bool, dialect: dict[str, Any], quoting: str) -> bool:
    """Whether the sample keeps to a style of quoting; it may end inside a quoted field."""
    try:
        rows = list(csv.reader(lines, strict=True, **dialect, **QUOTING[quoting]))
    except csv.Error as error:
        return "end of data" in str(error) and not whole and quoting == "doubled"
    # With a backslash for escape, Python's reader lets text follow a closing quote.
    return quoting != "backslash" or (bool(rows) and any('\\"' in line for line in lines))


@contextmanager
def _text(file: Location, encoding: str) -> Iterator[TextIO]:
    try:
        with file.open() as raw:
            yield io.TextIOWrapper(raw, encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")
    except UnicodeError:
        raise InputError(
            f"{file.name} is not text in {encoding}.",
            "Name its encoding with --encoding, such as windows-1250, or save it as UTF-8.",
        ) from None
