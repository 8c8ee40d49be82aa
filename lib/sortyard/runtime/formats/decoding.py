"""Open a file as text."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from py4j.protocol import Py4JJavaError

from sortyard.errors import InputError
from sortyard.runtime.files import Location
from sortyard.settings.base import Reading


def encoding_of(file: Location, options: Reading) -> str:
    """`--encoding`, or else the Unicode that the byte-order mark tells."""
    with _opened(file) as raw:
        return options.encoding or json.detect_encoding(raw.read(4))


@contextmanager
def decoded(file: Location, encoding: str) -> Iterator[TextIO]:
    try:
        with _opened(file) as raw:
            yield io.TextIOWrapper(raw, encoding="utf-8-sig" if encoding == "utf-8" else encoding, newline="")
    except UnicodeError:
        raise InputError(
            f"{file.name} is not text in {encoding.removesuffix('-sig')}.",
            "Save it as UTF-8, or name its encoding with --encoding, such as windows-1250.",
        ) from None


@contextmanager
def _opened(file: Location) -> Iterator[BinaryIO]:
    try:
        with file.open() as raw:
            yield raw
    except Py4JJavaError as error:
        if "org.apache.hadoop.io.compress" not in str(error):
            raise
        cause = error.java_exception.getMessage()
        raise InputError(f"{file.name} cannot be unpacked: {cause}.", "Copy or pack it again.") from None
