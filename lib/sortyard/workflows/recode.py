"""Move a ledger to a new edition: restate each product's code, and send the split ones to review."""

from dataclasses import replace

from pyspark.sql import functions as F

from sortyard.coding import editions
from sortyard.coding.ledger import Ledger, Origin
from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import listing
from sortyard.runtime.frames import compact
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_side_table
from sortyard.runtime.together import together
from sortyard.runtime.tracking import recorded
from sortyard.settings.recode import RecodeSettings
from sortyard.summary import Summary
from sortyard.workflows.quality import read_taxonomy

_COUNTED = {
    "products": "true",
    "moved": "cause = 'recode' AND code != previous_code",
    "to_review": "cause = 'split'",
}


def run(settings: RecodeSettings) -> Summary:
    table = read_side_table(settings, settings.mapping)
    taxonomy = read_taxonomy(settings, settings.taxonomy) or Taxonomy()
    next_step = (
        f"sortyard train --ledger {settings.ledger} --promote ..., since older models are now refused."
    )
    with Ledger.for_writing(settings.ledger, settings.home) as ledger:
        before = ledger.book
        pairs = editions.read_mapping(table.frame, table.name, before)
        if before.editions and before.editions[-1].source == editions.source_of(pairs):
            done = f"This mapping has been applied already: the ledger stays in edition {before.edition}."
            return Summary([done], {"edition": before.edition, **dict.fromkeys(_COUNTED, 0)}, next_step)
        book, unlisted = editions.next_edition(before, pairs, taxonomy)
        book = replace(book, decided=ledger.entry + 1)
        split = sorted(code for code in before.codes if len(book.moved(code, before.edition)) != 1)
        cause = F.when(F.col("code").isin(split), "split").otherwise("recode")
        restated = (
            ledger.standing()
            .withColumns({"previous_code": F.col("code"), "cause": cause})
            .drop("source", "note")
        )
        counts: dict[str, int] = {}
        with recorded("recode", settings) as record, step("Recoding"), together() as writes:
            origin = Origin("recode", record.id, book.latest_period)
            entry = ledger.prepare(editions.moved(restated, book), book, counts, origin)
            tallies = (f"count_if({met}) AS {name}" for name, met in _COUNTED.items())
            counts |= compact(writes.add(entry).rows()).selectExpr(*tallies).collect()[0].asDict()
            record.log_metrics(counts)
    notes = [f"The mapping leaves out {listing(unlisted, 5)}; those stay as they are."] if unlisted else []
    return Summary(
        [
            f"The ledger is in edition {book.edition}. Of {counts['products']:,} products, "
            f"{counts['moved']:,} moved to another code, and {counts['to_review']:,} went to review "
            "as theirs was split or dropped."
        ],
        {"edition": book.edition, **counts, "split": split, "unlisted": unlisted, "run_id": record.id},
        next_step,
        notes,
    )
