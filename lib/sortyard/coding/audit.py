"""The precision of automatic coding, from a random sample and nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy import stats

from sortyard.coding.book import Book

AUTOMATIC = "status = 'auto' AND decided_by != 'person'"
LEVEL = 0.95


def sample(standing: DataFrame, size: int, seed: int, state: int) -> DataFrame:
    """A simple random sample of the automatically coded products.

    The order changes with the ledger's `state`. In a fixed order, reviews would use up the old products at
    its front, and later samples would favour new ones.
    """
    order = F.xxhash64(F.lit(f"{seed} {state}"), "product")
    return standing.where(AUTOMATIC).orderBy(order, "product").limit(size)


def interval(right: int, checked: int) -> tuple[float, float]:
    """The exact (Clopper-Pearson) interval, which covers the truth at least as often as `LEVEL` says."""
    found = stats.binomtest(right, checked).proportion_ci(LEVEL, "exact")
    return float(found.low), float(found.high)


def judge(
    draw: Mapping[str, Any], histories: Mapping[str, Sequence[dict[str, Any]]], book: Book
) -> dict[str, Any]:
    """Compare each drawn decision with the last word of a person on the same text."""
    checked, errors = 0, []
    for product, entry in draw["sample"]:
        rows = histories[product]
        drawn = next(row for row in rows if row["entry"] == entry and row["standing"])
        later = [r for r in rows if r["entry"] > entry and r["text"] == drawn["text"] and r["source"]]
        if not later or later[-1]["status"] != "auto":
            continue
        checked, verdict = checked + 1, later[-1]
        if verdict["code"] not in book.moved(drawn["code"], drawn["edition"], verdict["edition"]):
            errors.append(
                {name: drawn[name] for name in ("product", "text", "code", "decided_by")}
                | {"truth": verdict["code"]}
            )
    right = checked - len(errors)
    low, high = interval(right, checked) if checked else (None, None)
    return {
        "population": draw["population"],
        "drawn": len(draw["sample"]),
        "checked": checked,
        "right": right,
        "precision": right / checked if checked else None,
        "low": low,
        "high": high,
        "errors": errors,
    }
