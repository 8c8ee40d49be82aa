"""Between a model's result columns, a ledger's outcomes, and the columns that `score` writes."""

from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import Book
from sortyard.coding.ledger import OUTCOME
from sortyard.coding.products import KEY, keyed, product_of
from sortyard.learners.decision import Decision
from sortyard.runtime.columns import with_results
from sortyard.runtime.frames import local_frame
from sortyard.runtime.registry import Version


def model_outcome(decision: Decision, version: Version) -> dict[str, Column]:
    """The ledger's `OUTCOME`, as expressions over the columns that the stages before `decision` add."""
    results = decision.columns()
    found = results | {
        "code": results["prediction"],
        "familiar": F.when(results["decided_by"].isNotNull(), decision.familiar()),
        "model": F.lit(version.name),
        "model_version": F.lit(version.number),
    }
    return {name: found.get(name, F.lit(None)).cast(kind) for name, kind in OUTCOME.items()}


def result_columns(
    outcome: Mapping[str, Column], kind: str, title: Column | None, rules: bool
) -> dict[str, Column]:
    """What `score` adds to a row. With a `title`, there is a taxonomy."""
    return {
        "prediction": outcome["code"].cast(kind),
        "confidence": outcome["confidence"],
        "alternatives": outcome["alternatives"].cast(f"array<struct<label:{kind},probability:double>>"),
        "status": outcome["status"],
        "decided_by": outcome["decided_by"],
        **({} if title is None else {"prediction_title": title, "parent": outcome["parent"]}),
        "model_version": outcome["model_version"],
        **({"rule": outcome["rule"]} if rules else {}),
    }


def with_titles(decisions: DataFrame, book: Book) -> tuple[DataFrame, Column | None]:
    """Join each decision's `code` to its title, if the ledger knows any."""
    if not book.titles:
        return decisions, None
    titles = local_frame(
        ({"code": c, "title": t} for c, t in book.titles.items()), "code string, title string"
    )
    return decisions.join(F.broadcast(titles), "code", "left"), F.col("title")


def coded(frame: DataFrame, standing: DataFrame, book: Book, rules: bool) -> DataFrame:
    """Every observation with the decision on its product."""
    standing, title = with_titles(keyed(standing), book)
    results = result_columns({name: F.col(name) for name in OUTCOME}, book.code_type, title, rules)
    columns = {name: F.col(name) for name in KEY} | results
    working = {name: f"_sortyard_{name}" for name in columns}
    decisions = standing.select(*(column.alias(working[name]) for name, column in columns.items()))
    product = product_of(frame, book.ids)
    frame = frame.withColumns({working["hash"]: F.xxhash64(product), working["product"]: product})
    # Spark would take a few narrow columns of a large ledger for a small table, and broadcast them.
    both = frame.join(decisions.hint("merge"), [working[name] for name in KEY], "left")
    return with_results(both, {name: F.col(working[name]) for name in results}, drop=working.values())
