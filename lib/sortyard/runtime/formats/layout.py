"""Work out how a delimited file is laid out, and check that all of it keeps to that."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TextIO

import clevercsv

from sortyard.errors import InputError
from sortyard.runtime.files import Location
from sortyard.runtime.formats.header import column_names, filled, header_index
from sortyard.settings.base import Reading

SAMPLE_LINES = 200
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
        lines = list(islice(text, SAMPLE_LINES))
    sample = "".join(line[:300].rstrip("\r\n") + "\n" for line in lines[:60])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t|") if sample.strip() else None
    separator = (dialect and dialect.delimiter) or ","
    styles = [style for style in QUOTING if style != "none" or separator == "\t"]
    quoting = next((style for style in styles if _parses(lines, separator, style)), "doubled")
    rows = list(_reader(lines, separator, quoting, strict=False))
    if not any(map(filled, rows)):
        raise InputError(f"{file.name} is empty.", "Give a file with a header and rows.")
    top = [] if options.columns else rows[: header_index(rows) + 1]
    names = column_names(options.columns or top[-1])
    return Layout(encoding, separator, quoting, tuple(names), tuple(tuple(row) for row in top))


def check_rows(file: Location, layout: Layout) -> bool:
    """Stop at the first malformed row, naming its line. Tell whether any field holds a line break."""
    with _text(file, layout.encoding) as text:
        reader = _reader(text, layout.separator, layout.quoting, strict=True)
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


def _reader(lines: Iterable[str], separator: str, quoting: str, strict: bool) -> Any:
    return csv.reader(lines, delimiter=separator, strict=strict, **QUOTING[quoting])


def _parses(lines: list[str], separator: str, quoting: str) -> bool:
    """Whether the sample keeps to a style of quoting; it may end inside a quoted field."""
    try:
        rows = list(_reader(lines, separator, quoting, strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(lines) == SAMPLE_LINES and quoting == "doubled"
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
