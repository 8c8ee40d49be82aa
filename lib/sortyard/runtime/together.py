"""A run that writes several tables counts whole or not at all.

Everything that can go wrong with the rows (reading, computing, a type that does not fit, a full disk) happens
while the tables are prepared, and no reader sees a prepared table. Then they are committed, in order. The run
counts from the first commit; if the driver dies before the last, running it again finishes the rest.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Prepared:
    """A write whose files are complete, and not yet visible."""

    rows: Callable[[], DataFrame]
    """Reads back what was written, until the commit."""
    commit: Callable[[], None]
    discard: Callable[[], None]


@dataclass(frozen=True)
class Writes:
    """The prepared writes of a run."""

    waiting: list[Prepared] = field(default_factory=list)

    def add(self, prepared: Prepared) -> Prepared:
        self.waiting.append(prepared)
        return prepared


@contextmanager
def together() -> Iterator[Writes]:
    """Commit the writes added in the block when it ends well, and discard them when it does not.

    >>> with together() as writes:
    ...     writes.add(documents.prepare(placed))
    ...     writes.add(topics.prepare(described))
    """
    writes = Writes()
    try:
        yield writes
        while writes.waiting:
            writes.waiting.pop(0).commit()  # a commit that is interrupted may have counted: keep its files
    finally:
        for prepared in writes.waiting:
            prepared.discard()
