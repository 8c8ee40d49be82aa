"""Count what a run of `score` did, for its summary and for the drift report."""

from collections import Counter
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.learners.decision import Decision
from sortyard.runtime.columns import col, free_name

MOST_MOVES = 100
_FIRST_LOOK = "cause IN ('new', 'text_changed') AND standing"
_COUNTED = {
    "recorded": "true",
    "new": "cause = 'new'",
    "changed": "cause IN ('text_changed', 'text_restored')",
    "back_to_review": "cause = 'text_changed' AND decided_by = 'person'",
    "by_changed_rules": "cause IN ('rule', 'rule_removed')",
    "rescored": "cause = 'rescore'",
    "moved": "cause = 'rescore' AND NOT code <=> previous_code",
    "new_texts": _FIRST_LOOK,
    "new_texts_auto": f"{_FIRST_LOOK} AND status = 'auto'",
    "unfamiliar": f"{_FIRST_LOOK} AND NOT familiar",
}


def of_decisions(added: DataFrame) -> dict[str, Any]:
    """The counts in `_COUNTED`, and the commonest `moves` from one code to another."""
    (row,) = added.selectExpr(*(f"count_if({met}) AS {name}" for name, met in _COUNTED.items())).collect()
    moves = []
    if row.moved:
        pairs = added.where(_COUNTED["moved"]).groupBy("previous_code", "code").count()
        commonest = pairs.orderBy(F.desc("count"), "previous_code", "code").take(MOST_MOVES)
        moves = [{"from": old, "to": new, "products": count} for old, new, count in commonest]
    return {**row.asDict(), "moves": moves}


def of_observations(written: DataFrame, taken: list[str]) -> dict[str, Any]:
    """The output's rows by status, by who decided and by class. `taken` are the input's own columns."""
    keys = [col(free_name(name, taken)).cast("string") for name in ("status", "decided_by", "prediction")]
    statuses, automatic = dict.fromkeys(("rows", *Decision.statuses), 0), 0
    deciders, classes = Counter[str](), Counter[str]()
    for status, decider, code, rows in written.groupBy(*keys).count().collect():
        statuses["rows"] += rows
        statuses[status] += rows
        automatic += rows * (status == "auto" and decider != "person")
        deciders.update({decider: rows} if decider else {})
        classes.update({} if code is None else {code: rows})
    return {
        "statuses": statuses,
        "automatic": automatic,
        "decided_by": dict(deciders),
        "classes": dict(classes),
    }
