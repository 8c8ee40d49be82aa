"""Find the header among the first rows of a sheet or a delimited file."""

from collections import Counter
from collections.abc import Sequence

Row = Sequence[str | None]


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell and cell.strip())


def header_index(rows: Sequence[Row]) -> int:
    """Pass over empty rows and titles: rows at most half filled, or narrow and set off by an empty one."""
    width = Counter(len(row) for row in rows if filled(row)).most_common(1)[0][0]
    fullest = max(filled(row) for row in rows if len(row) == width)
    for index, row in enumerate(rows):
        after_unnamed_index = len(row) == width > 1 and filled(row[1:]) == width - 1
        set_off = len(row) < width and not any(map(filled, rows[index + 1 : index + 2]))
        if after_unnamed_index or (2 * filled(row) > fullest and not set_off):
            return index
    return 0


def column_names(header: Row) -> list[str]:
    """Names as written, but none empty and no two alike."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = (cell or "").strip() or f"column_{number}"
        while name.lower() in map(str.lower, names):
            name = f"{name}_{number}"
        names.append(name)
    return names
