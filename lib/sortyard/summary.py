"""What every command returns."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Summary(Mapping[str, Any]):
    """A command's result: a mapping of facts, as `--json` prints it, and the words for a person.

    >>> summary = Summary(["Scored 3 rows."], {"rows": 3}, next_step="Review 1 row.")
    >>> summary["rows"]
    3
    """

    lines: list[str]
    facts: dict[str, Any]
    next_step: str
    notes: list[str] = field(default_factory=list)
    table: list[dict[str, str]] = field(default_factory=list)

    def _all(self) -> dict[str, Any]:
        return {**self.facts, "notes": self.notes, "next": self.next_step}

    def __getitem__(self, key: str) -> Any:
        return self._all()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __repr__(self) -> str:
        rows = ["; ".join(f"{name}: {cell}" for name, cell in row.items()) for row in self.table]
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([*self.lines, *rows, *notes, f"Next: {self.next_step}"])
