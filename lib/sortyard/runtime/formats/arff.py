"""Read WEKA's ARFF, which passes through the driver. No library reads its dates, strings and sparse rows."""

import datetime
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import NOMINAL, col
from sortyard.runtime.files import Location
from sortyard.runtime.formats.decoding import decoded, encoding_of
from sortyard.runtime.formats.in_memory import as_frame
from sortyard.runtime.formats.left_out import reject
from sortyard.runtime.formats.limits import MOST_CELLS, MOST_CHARACTERS, MOST_COLUMNS, within
from sortyard.settings.base import Reading

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}'"%][^\s,{{}}%]*|\S""")
_LONGEST_LINE = 10_000_000
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date patterns, as strptime spells them.
_DATE_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "H": "%H",
    "h": "%I",
}
_DATE_PARTS |= {"m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "EEEE": "%A", "E": "%a"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    read: Callable[[str], Any]
    unstated: Any = None
    """Its value in a sparse row that leaves it out."""

    @property
    def field(self) -> StructField:
        """A date travels as text: pandas refuses a time that the clocks skip in the session's zone."""
        kind = DoubleType() if self.kind == "numeric" else StringType()
        return StructField(self.name, kind, metadata={NOMINAL: True} if self.kind == "nominal" else None)


def read_arff(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    for file in files:
        _check_size(file, encoding := encoding_of(file, options))
        with decoded(file, encoding) as text:
            lines = _lines(text)
            attributes = _attributes(file, lines)
            rows = list(_rows(file, lines, attributes))
        table = pd.DataFrame(rows, columns=range(len(attributes)), dtype=object)
        frame = as_frame(table, StructType([each.field for each in attributes]))
        times = [each.name for each in attributes if each.kind == "date"]
        yield frame.withColumns({name: col(name).cast("timestamp") for name in times}) if times else frame


def _lines(text: TextIO) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that is no comment, with its number and its tokens."""
    for number, line in enumerate(text, 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, line, tokens


def _check_size(file: Location, encoding: str) -> None:
    """A quick pass, which builds nothing."""
    characters, columns, cells, name = 0, 0, 0, file.name
    with decoded(file, encoding) as text:
        while line := text.readline(_LONGEST_LINE + 1):
            within(len(line), _LONGEST_LINE, "characters on a line", name)
            characters = within(characters + len(line), MOST_CHARACTERS, "characters", name)
            if (start := line.lstrip()[:10].lower()) == "@attribute":
                columns = within(columns + 1, MOST_COLUMNS, "columns", name)
            elif start[:1] not in "@%":
                cells = within(cells + columns, MOST_CELLS, "cells", name)


def _attributes(file: Location, lines: Iterator[tuple[int, str, list[str]]]) -> list[_Attribute]:
    found: list[_Attribute] = []
    for number, line, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and found:
            if twice := [name for name, n in Counter(each.name.lower() for each in found).items() if n > 1]:
                raise InputError(f"Two attributes of {file.name} are named {listing(twice)}.", "Rename one.")
            return found
        if keyword.lower() == "@attribute" and len(rest) > 1 and (attribute := _attribute(*rest)):
            found.append(attribute)
        elif keyword.lower() != "@relation":
            raise InputError(
                f"Line {number} of {file.name} is no attribute that Sortyard reads: {line.strip()[:80]!r}.",
                "Write `@attribute NAME`, then numeric, string, date or {values}. Quote a name with spaces.",
            )
    raise InputError(f"{file.name} has no @data line.", "Give a whole ARFF file.")


def _attribute(name: str, kind: str, *more: str) -> _Attribute | None:
    name, kind = _plain(name), kind.lower()
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", float, 0.0)
    if kind == "string":
        return _Attribute(name, "string", str)
    if kind == "date":
        return _Attribute(name, "date", _date_reader(" ".join(map(_plain, more))))
    if kind == "{" and len(more) > 1 and more[-1] == "}":
        values = {text: text for token in more[:-1] if token != "," for text in [_plain(token)]}
        return _Attribute(name, "nominal", values.__getitem__, next(iter(values), None))
    return None


def _date_reader(pattern: str) -> Callable[[str], str]:
    def part(found: re.Match[str]) -> str:
        return found[1] or _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[2], found[0])

    spelling, times = re.sub(r"'([^']+)'|([A-Za-z])\2*", part, pattern), datetime.datetime
    return lambda text: (times.strptime(text, spelling) if pattern else times.fromisoformat(text)).isoformat()


def _rows(
    file: Location, lines: Iterator[tuple[int, str, list[str]]], attributes: list[_Attribute]
) -> Iterator[list[Any]]:
    unstated = [each.unstated for each in attributes]
    for number, line, tokens in lines:
        row = unstated.copy()
        try:
            for place, token in _stated(tokens, len(attributes)):
                row[place] = _value(token, attributes[place])
        except ValueError as error:
            reject(file, number, str(error), line)
        else:
            yield row


def _stated(tokens: list[str], width: int) -> list[tuple[int, str]]:
    """The values that a dense or sparse row states, with their attributes' places."""
    sparse = tokens[0] == "{" and tokens[-1] == "}"
    values = [token for token in (tokens[1:-1] if sparse else tokens) if token != ","]
    if "'" in values or '"' in values:
        raise ValueError("a quote is not closed")
    if "{" in values or "}" in values:
        raise ValueError("it has a weight or a stray brace")
    if not sparse and len(values) != width:
        raise ValueError(f"it has {len(values)} values where {width} are expected")
    if not sparse and "," in tokens and tokens[: 2 * width : 2] != values:
        raise ValueError("a value is empty, or has a space and no quotes")
    if not sparse:
        return list(enumerate(values))
    places = [int(token) for token in values[::2] if token.isdecimal()]
    if 2 * len(set(places)) != len(values) or max(places, default=0) >= width:
        raise ValueError(f"a sparse row pairs each value with its own place, from 0 to {width - 1}")
    return list(zip(places, values[1::2], strict=True))


def _value(token: str, attribute: _Attribute) -> Any:
    try:
        return None if token == "?" else attribute.read(_plain(token))
    except (ValueError, KeyError):
        raise ValueError(f"{_plain(token)[:40]!r} is no value of {attribute.name!r}") from None


def _plain(token: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[1])

    return (
        re.sub(r"\\(u00[0-9A-Fa-f]{2}|[nrt\\'\"%])", character, token[1:-1]) if token[0] in "'\"" else token
    )
