"""Recognise ids and codes after a spreadsheet has had them: as numbers, or behind a guarding apostrophe."""

import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from pyspark.sql import Column
from pyspark.sql import functions as F

_GUARD = r"(?<![^|])'(?=\s*[=+\-@])"
_NUMBER = re.compile(r"[+-]?\d{1,40}([.,]\d{1,40})?([eE][+-]?\d{1,3})?")


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a CSV cell from running as a formula."""
    return re.sub(_GUARD, "", cell)


def as_a_number_shows(product: Column, in_ledger: bool) -> Column:
    """A product's name less what a spreadsheet adds or drops. Leading zeros are dropped, and never added."""
    plain = F.regexp_replace(product, _GUARD, "")
    plain = F.regexp_replace(plain, r"(?<![^|])(\d+)(?:\.0+|(\.\d*[1-9])0+)(?![^|])", "$1$2")
    return F.regexp_replace(plain, r"(?<![^|])\+?0*(?=\d+(\.\d+)?(?![^|]))", "") if in_ledger else plain


def could_be(cell: str, original: str) -> bool:
    """Whether a spreadsheet could have made this cell of the original: `7` of `007`, `5.9E+12` of an EAN."""
    if original in (cell, unguarded(cell)):
        return True
    shown, exact = _number(cell), _number(original)
    if shown is None or exact is None:
        return False
    last_digit = int(shown.as_tuple().exponent) if "e" in cell.lower() else shown.adjusted() - 14
    return abs(shown - exact) <= Decimal(10) ** last_digit


def _number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


class Codes:
    """The valid codes, and the other spellings that can mean only one of them."""

    def __init__(self, codes: Iterable[str]) -> None:
        self.codes = set(codes)
        self._meanings: dict[str | Decimal, set[str]] = defaultdict(set)
        for code in self.codes:
            self._meanings[code.casefold()].add(code)
            if (number := _number(code)) is not None:
                self._meanings[number].add(code)

    def find(self, cell: str) -> str | None:
        """The code in a cell, which may be a choice of the drop-down, with the code's title after it."""
        for text in (cell, unguarded(cell), cell.partition(" – ")[0]):
            if text in self.codes:
                return text
        # `01.1` is no number that a spreadsheet wrote, so it is not taken for `01.10`.
        number = None if re.match(r"0\d", cell) else _number(cell)
        found = self._meanings.get(unguarded(cell).casefold() if number is None else number, set())
        return next(iter(found)) if len(found) == 1 else None
