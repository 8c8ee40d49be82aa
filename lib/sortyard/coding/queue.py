"""Choose what a person should look at first."""

import re
from collections.abc import Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

WAITING = "status IN ('review', 'too_long')"
_LEAST_DOUBT = {"familiar": 0.01, "unfamiliar": 0.5}


def doubt() -> Column:
    """The chance that a decision is wrong, taken as certain where a rule or an event asks for a person."""
    asked = F.expr("NOT decided_by <=> 'model' OR cause = 'split'")
    least = F.when(F.col("familiar"), _LEAST_DOUBT["familiar"]).otherwise(_LEAST_DOUBT["unfamiliar"])
    return F.when(asked, 1.0).otherwise(F.greatest(1 - F.col("confidence"), least))


def targeted(standing: DataFrame, size: int) -> DataFrame:
    """The waiting products whose doubt, times their `weight` if they have one, is greatest."""
    urgency = doubt() * F.col("weight") if "weight" in standing.columns else doubt()
    waiting = standing.where(WAITING).withColumn("urgency", urgency)
    return waiting.orderBy(F.desc("urgency"), doubt().desc(), "confidence", "product").limit(size)


def reason(row: dict[str, Any]) -> str:
    """Why a product waits for a person."""
    causes = {"split": "code was split", "conflict": "reviewers disagree"}
    if row["cause"] in causes:
        return causes[row["cause"]]
    if row["decided_by"] == "person":
        return "decided before, but the text or the codes changed"
    if row["decided_by"] == "rule":
        return f"rule: {row['rule']}"
    return "too long" if row["status"] == "too_long" else "unsure" if row["familiar"] else "unfamiliar"


def grouped(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Put rows in numbered groups whose titles differ only in sizes, case, accents or word order."""
    from sortyard.text.folding import fold_character

    groups: dict[frozenset[str] | str, list[dict[str, Any]]] = {}
    plain = {ord(c): fold_character(c) for c in {c for row in rows for c in row["text"]}}
    for row in rows:
        without_sizes = re.sub(r"\d[\d.,]*\s?([^\W\d]{1,3}\b|x)?", " ", row["text"].translate(plain))
        groups.setdefault(frozenset(re.findall(r"[^\W\d]+", without_sizes)) or row["product"], []).append(row)
    return [{**row, "group": number} for number, members in enumerate(groups.values(), 1) for row in members]
