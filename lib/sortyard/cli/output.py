"""Print a summary for a person."""

import re

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from sortyard.summary import Summary


def plain(text: str) -> str:
    """Keep users' text from steering the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def show(summary: Summary) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for line in summary.lines:
        console.print(plain(line), soft_wrap=True)
    if summary.table:
        headings = (Column(Text(plain(name)), overflow="fold") for name in summary.table[0])
        table = Table(*headings, box=box.SIMPLE_HEAD)
        for row in summary.table:
            table.add_row(*(Text(plain(cell)) for cell in row.values()))
        console.print(table)
    for note in summary.notes:
        console.print(plain(f"Note: {note}"), style="yellow", soft_wrap=True)
    console.print(plain(f"Next: {summary.next_step}"), style="bold", soft_wrap=True)
