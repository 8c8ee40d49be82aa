"""A run that writes several tables counts whole or not at all.

Everything that can go wrong with the rows (reading, computing, a type that does not fit, a full disk) happens
while the tables are prepared, and no reader sees a prepared table. Then they are committed, in order, and the
run counts from the first commit. Before that, each Delta table gets the plans of all the commits, so if the
driver dies, whichever command next opens one of the tables finishes the rest (`recovery`).
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

from sortyard.runtime.files import Location
from sortyard.runtime.locks import committing

PLANS, PLANS_FORMAT = "_sortyard/plans.json", 1


@dataclass(frozen=True)
class Intent:
    """A Delta commit in a form that another driver can make."""

    table: Location
    plan: Callable[[], dict[str, Any]]
    """Refuses if the table has changed since the write began."""


@dataclass(frozen=True)
class Prepared:
    """A write whose files are complete, and not yet visible."""

    rows: Callable[[], DataFrame]
    """Reads back what was written, until the commit."""
    commit: Callable[[], None]
    discard: Callable[[], None]
    intent: Intent | None = None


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
        if len(intents := [each.intent for each in writes.waiting if each.intent]) > 1:
            _commit_tables(writes.waiting, intents)
        while writes.waiting:
            writes.waiting.pop(0).commit()  # a commit that is interrupted may have counted: keep its files
    finally:
        for prepared in writes.waiting:
            prepared.discard()


def _commit_tables(waiting: list[Prepared], intents: list[Intent]) -> None:
    """Take the Delta writes out of `waiting` and commit them. Once one may have counted, all files stay."""
    with committing(*(intent.table for intent in intents)):
        plans = json.dumps({"format": PLANS_FORMAT, "plans": [intent.plan() for intent in intents]})
        for intent in intents:
            (intent.table / PLANS).write(plans.encode())
        tables = [each for each in waiting if each.intent]
        waiting[:] = [each for each in waiting if not each.intent]
        for prepared in tables:
            prepared.commit()
        for intent in intents:
            (intent.table / PLANS).delete()
