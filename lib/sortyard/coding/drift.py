"""How each period differed from the one before, from the records of the ledger's entries."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sortyard.coding.book import in_order

MOST_SHIFTS = 5


def periods(records: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each period, from records given oldest first. A run with no period is a period by itself."""
    runs: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        if record["command"] == "score" and (record["period"] or record["facts"]["decisions"]["recorded"]):
            runs.setdefault(record["period"] or f"entry {record['entry']}", []).append(record)
    rows = [_period(name, runs[name]) for name in in_order(runs)]
    for before, row in pairwise(rows):
        if before["edition"] == row["edition"]:
            row |= _shifts(before["shares"], row["shares"])
    return [{name: value for name, value in row.items() if name != "shares"} for row in rows]


def _period(name: str, runs: list[dict[str, Any]]) -> dict[str, Any]:
    """A period may take several runs, one for each retailer, say. A rerun's rows replace those of its run."""
    decided, counted, classes = Counter[str](), Counter[str](), Counter[str]()
    places: set[str] = set()
    published = [run for run in runs if not run["facts"]["restated"]]
    for run in runs:
        decided.update({k: count for k, count in run["facts"]["decisions"].items() if isinstance(count, int)})
    for facts in (run["facts"] for run in reversed(published)):
        own = {facts["input"], facts["output"]} - {None}
        if not own & places:
            seen = facts["observations"]
            counted.update({**seen["statuses"], "automatic": seen["automatic"]})
            classes.update(seen["classes"])
        places |= own
    texts = decided["new_texts"]
    return {
        "period": name,
        "model": published[-1]["facts"]["model"],
        "edition": published[-1]["edition"],
        "rows": counted["rows"],
        "auto_share": counted["automatic"] / counted["rows"],
        "review": counted["review"],
        "new": decided["new"],
        "changed": decided["changed"],
        "moved": decided["moved"],
        "new_auto_share": decided["new_texts_auto"] / texts if texts else None,
        "unfamiliar": decided["unfamiliar"],
        "unfamiliar_share": decided["unfamiliar"] / texts if texts else None,
        "shares": {code: rows / classes.total() for code, rows in classes.items()},
        "shift": None,
        "shifts": [],
    }


def _shifts(before: dict[str, float], after: dict[str, float]) -> dict[str, Any]:
    """`shift` is the share of rows that would have to change class to restore the earlier shares."""
    changes = {code: after.get(code, 0) - before.get(code, 0) for code in sorted({*before, *after})}
    largest = sorted((code for code in changes if changes[code]), key=lambda code: -abs(changes[code]))
    shifts = [
        {"code": c, "before": before.get(c, 0), "after": after.get(c, 0)} for c in largest[:MOST_SHIFTS]
    ]
    return {"shift": sum(map(abs, changes.values())) / 2, "shifts": shifts}
