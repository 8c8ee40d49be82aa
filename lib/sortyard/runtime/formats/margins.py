"""Tell a row of units under the header, or of totals at the end, from data."""

import re
from collections.abc import Sequence

from sortyard.runtime.formats.left_out import remark

Row = Sequence[str | None]
_NUMBER = re.compile(r"[+-]?\d[\d.,\s]*(e[+-]?\d+)?", re.IGNORECASE)
_MISSING = re.compile(r"n/?a|n\.a\.|nan|null|none|-?inf\w*|unknown|missing|#.*|[?.:x*]+", re.IGNORECASE)
_TOTAL = re.compile(
    r"(grand )?(total[se]?|totaal|sum[ae]?|summe|gesamt|razem|ogółem|jumlah|итого|合计)\s*:?", re.IGNORECASE
)


def is_units(row: Row, below: Sequence[Row], file: str) -> bool:
    """It has only short words, each above a column of numbers."""
    said = [(cell, column) for cell, column in _with_columns(row, below) if cell]
    units = all(
        len(cell) <= 15 and not _NUMBER.match(cell) and not _MISSING.fullmatch(cell) for cell, _ in said
    )
    judged = [_are_numbers(column) for _, column in said if len(column) > 1]
    if found := units and bool(judged) and all(judged):
        remark(f"Left out the row under the header of {file}, which gives units: {_shown(row)}.")
    return found


def is_total(row: Row, above: Sequence[Row], file: str) -> bool:
    """It says Total and then only numbers, and either has their size or lacks what every other row has."""
    cells = _with_columns(row, above)
    said = [(cell, column) for cell, column in cells if cell]
    if len(above) < 2 or len(said) < 2 or not _TOTAL.fullmatch(said[0][0]):
        return False
    if not all(_NUMBER.fullmatch(cell) for cell, _ in said[1:]):
        return False
    gap = any(not cell and len(column) == len(above) for cell, column in cells)
    sums = (
        _are_numbers(column) and _size(cell) >= 0.99 * sum(map(_size, column)) for cell, column in said[1:]
    )
    if found := gap or _are_numbers(said[0][1]) or any(sums):
        remark(f"Left out the last row of {file}, which gives totals: {_shown(row)}.")
    return found


def _with_columns(row: Row, others: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each cell, with the filled ones that other rows have in its column."""
    whole = [[(cell or "").strip() for cell in each] for each in (row, *others) if len(each) == len(row)]
    return [(cell, list(filter(None, column))) for cell, *column in zip(*whole, strict=True)]


def _are_numbers(column: list[str]) -> bool:
    return len(column) > 1 and sum(bool(_NUMBER.fullmatch(cell)) for cell in column) >= 0.9 * len(column)


def _size(cell: str) -> float:
    """A number whose last point or comma, unless three digits follow it, is the decimal one."""
    whole, fraction = re.fullmatch(r"(?s)(.*?)(?:[.,](\d\d?|\d{4,}))?", cell[:40]).groups()  # type: ignore[union-attr]
    return float(f"0{re.sub(r'[^0-9]', '', whole)}.{fraction or 0}")


def _shown(row: Row) -> str:
    return repr(", ".join(cell.strip() for cell in row if cell and cell.strip())[:80])
