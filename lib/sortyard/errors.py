"""Mistakes that a user can put right. The command line prints them and exits 2."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

_CREDENTIALS = re.compile(r"(?<=://)[^/@:]*:(?!\d+/).*@|(?:(?<=^http://)|(?<=^https://))[^/]*@|\?[\w-]+=.*")


class SortyardError(Exception):
    """A fault with a known cause and a remedy."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(redacted(f"{cause} {remedy}".strip()))


class SettingsError(SortyardError):
    """A flag, recipe or argument is wrong."""


class InputError(SortyardError):
    """A table is missing, unreadable or unfit for the job."""


class OutputError(SortyardError):
    """Writing would fail or destroy something."""


class ModelError(SortyardError):
    """A model is unknown or cannot be opened."""


class SetupError(SortyardError):
    """The machine lacks something: Java, a jar, a service."""


def redacted(text: str) -> str:
    """Take the passwords and signed queries out of a text's URIs."""
    return re.sub(r"\b\w+://\S+", lambda uri: _CREDENTIALS.sub("", uri[0]), text)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote the first few names for a message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """Ask about the known name closest to a mistyped one, if any is close."""
    close = get_close_matches(name, list(known), n=1)
    return f"Did you mean {close[0]!r}? " if close else ""


def tally(counts: Mapping[str, int], most: int = 6) -> str:
    """Counts by column for a message, the largest first."""
    parts = [f"{count:,} in {name!r}" for name, count in sorted(counts.items(), key=lambda each: -each[1])]
    return ", ".join(parts[:most]) + (
        f" and more in {len(parts) - most:,} others" if len(parts) > most else ""
    )
