"""Find the header among the first rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Sequence

from sortyard.errors import InputError, listing
from sortyard.runtime.formats.limits import MOST_COLUMNS, within
from sortyard.runtime.formats.margins import Row, is_units


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell and cell.strip())


def find_header(rows: Sequence[Row], given: list[str] | None, file: str) -> tuple[int, list[str]]:
    """The number of rows above the data, and the columns' names. `given` names a file with no header."""
    within(max(map(len, rows)), MOST_COLUMNS, "columns", file)
    index = _header_index(rows)
    if given:
        return (index + 1 if _folded(rows[index]) == _folded(given) else 0), _names(given)
    if _is_data(rows[index], [row for row in rows[index + 1 :] if filled(row) and row != rows[index]]):
        first = listing((cell or "")[:40] for cell in rows[index][:4])
        raise InputError(
            f"{file} seems to have no header: it starts with {first}.",
            "Name its columns with --columns.",
        )
    first_row, *others = [*rows[index + 1 :], ()]
    return index + 1 + is_units(first_row, others, file), _names(rows[index])


def _is_data(top: Row, rows: Sequence[Row]) -> bool:
    """It starts with a number above numbers; or has a value common below it, and a number or a sentence."""
    cells = [cell or "" for cell in top]
    columns = [[cell for cell in column if cell] for column in zip(*rows, strict=False)]
    if columns and columns[0] and all(map(str.isdecimal, (cells[0], *columns[0]))):
        return True
    common = (
        below.count(cell) >= max(3, len(below) / 10) for cell, below in zip(cells, columns, strict=False)
    )
    return any(common) and any(cell.isdecimal() or len(cell.split()) > 3 for cell in cells)


def _header_index(rows: Sequence[Row]) -> int:
    """Pass over empty rows and titles: rows at most half filled, or narrow and set off by an empty one."""
    width = Counter(len(row) for row in rows if filled(row)).most_common(1)[0][0]
    fullest = max(filled(row) for row in rows if len(row) == width)
    for index, row in enumerate(rows):
        after_unnamed_index = len(row) == width > 1 and filled(row[1:]) == width - 1
        set_off = len(row) < width and not any(map(filled, rows[index + 1 : index + 2]))
        if after_unnamed_index or (2 * filled(row) > fullest and not set_off):
            return index + _names_groups(row, rows[index + 1 :])
    return 0


def _names_groups(row: Row, below: Sequence[Row]) -> bool:
    """It has gaps, over a full row with no digit, which stands over a column with digits throughout."""
    if len(below) < 4 or filled(row[1:]) == len(row) - 1 or filled(below[0]) != len(row):
        return False
    digits = [[any(map(str.isdecimal, cell or "")) for cell in each] for each in below if filled(each)]
    return not any(digits[0]) and any(map(all, zip(*digits[1:], strict=False)))


def _folded(names: Row) -> list[str]:
    return [name.casefold() for name in _names(names)]


def _names(header: Row) -> list[str]:
    """Names as written, but none empty and no two alike."""
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = (cell or "").strip() or f"column_{number}"
        while name.lower() in names:
            name = f"{name}_{number}"
        names[name.lower()] = name
    return list(names.values())
