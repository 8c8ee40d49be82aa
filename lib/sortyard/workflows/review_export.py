"""Write the review file, and note in the ledger which of its rows are the audit sample."""

from collections import Counter
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.coding import audit, queue
from sortyard.coding.cells import as_number
from sortyard.coding.ledger import Ledger, Origin, decisions_frame
from sortyard.coding.products import product_of
from sortyard.coding.review_file import LONGEST_TEXT, review_frame, ticket_key, write_review_workbook
from sortyard.runtime.frames import compact, held
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.together import together
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.review_export import ReviewExportSettings
from sortyard.summary import Summary

_SHOWN = (
    "product",
    "code",
    "status",
    "decided_by",
    "confidence",
    "alternatives",
    "parent",
    "familiar",
    "rule",
)


def run(settings: ReviewExportSettings) -> Summary:
    with Ledger.for_writing(settings.ledger, settings.home) as ledger:
        destination, book = Destination(settings.output, "review export", settings.overwrite), ledger.book
        with step("Choosing products"), held(_population(settings, ledger)) as standing:
            counts = (f"count_if({condition})" for condition in (queue.WAITING, audit.AUTOMATIC))
            waiting, automatic = standing.selectExpr(*counts).collect()[0]
            urgent = _take(queue.targeted(standing, settings.size)) if waiting else []
            drawn = (
                _take(audit.sample(standing, settings.audit, settings.seed, book.decided))
                if automatic
                else []
            )
        targeted = [{**row, "reason": queue.reason(row)} for row in urgent]
        rows = [*queue.grouped(targeted), *({**row, "reason": "audit"} for row in drawn)]
        frame = review_frame(rows, book, weighted=settings.weight is not None)
        draw = {"population": automatic, "sample": [[row["product"], row["entry"]] for row in drawn]}
        facts = {"rows": len(rows), "queue": len(targeted), "audit": len(drawn), "waiting": waiting}
        with recorded("review export", settings) as record, together() as writes:
            if drawn and draw != ledger.head["facts"]:
                origin = Origin("review export", record.id, settings.period or book.latest_period)
                writes.add(ledger.prepare(decisions_frame(), book, draw, origin))
            if destination.suffix == ".xlsx":
                # The frame is on the driver, and collecting it takes no job, as its cached copy would.
                writes.add(
                    destination.prepare_file(
                        frame, lambda _, path, __: write_review_workbook(frame, path, book)
                    )
                )
            else:
                writes.add(destination.prepare(frame))
            record.log_metrics(facts)
    reasons = Counter(row["reason"] for row in targeted)
    return Summary(
        [
            f"Wrote {len(rows):,} products to {settings.output}: {len(targeted):,} of the {waiting:,} "
            f"in review, and an audit sample of {len(drawn):,} of the {automatic:,} coded automatically.",
            "In each row, put yes under `confirm` or another code under `label`. Do every audit row.",
        ],
        {**facts, "reasons": dict(reasons), "output": settings.output, "run_id": record.id},
        f"sortyard review import --ledger {settings.ledger} --input {settings.output}",
        table=[{"Reason": reason, "Products": f"{count:,}"} for reason, count in reasons.most_common(10)],
    )


def _population(settings: ReviewExportSettings, ledger: Ledger) -> DataFrame:
    """The standing decisions to choose from."""
    standing = ledger.standing()
    if settings.input is None and settings.period:
        ledger.book.entry_of(settings.period)
        standing = standing.where(F.col("period") == settings.period)
    standing = standing.select(*_SHOWN, "cause", "entry", F.substring("text", 1, LONGEST_TEXT).alias("text"))
    if settings.input is None:
        return standing
    frame = compact(read_table(settings, period=settings.period).frame)
    present = frame.groupBy(product_of(frame, ledger.book.ids).alias("product"))
    weight = (
        F.greatest(F.sum(as_number(frame, settings.weight)), F.lit(0.0)) if settings.weight else F.lit(1.0)
    )
    return standing.join(present.agg(weight.alias("weight")), "product", "inner")


def _take(chosen: DataFrame) -> list[dict[str, Any]]:
    return [
        row.asDict(recursive=True) for row in chosen.withColumn("key", ticket_key(F.col("product"))).collect()
    ]
