"""Record a reviewer's decisions: all of a file's, or none."""

from collections.abc import Iterator
from dataclasses import replace

from sortyard.coding.answers import read_answers, refuse_faults
from sortyard.coding.ledger import Ledger, Origin, decisions_frame
from sortyard.coding.review_file import SHEET
from sortyard.coding.taxonomy import Taxonomy
from sortyard.coding.verdicts import Verdicts
from sortyard.errors import InputError, listing
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.tracking import recorded
from sortyard.settings.review_import import ReviewImportSettings
from sortyard.summary import Summary
from sortyard.workflows.quality import read_taxonomy

_KINDS = ("confirmed", "corrected", "unresolved", "unchanged")


def run(settings: ReviewImportSettings) -> Summary:
    source, taxonomy = _read(settings), read_taxonomy(settings, settings.taxonomy) or Taxonomy()
    name = source.location.name if source.location else source.name
    with Ledger.for_writing(settings.ledger, settings.home) as ledger, step(f"Importing {name}"):
        book = ledger.book.knowing((), taxonomy)
        answers = read_answers(source.frame, name, ledger, settings.reviewer)
        agreed = {mark for entry in ledger.journal.records() for mark in entry["facts"].get("agreed", ())}
        verdicts = Verdicts(book, answers, settings.again, agreed)
        refuse_faults(answers.faults, name)
        counts = {kind: verdicts.counts[kind] for kind in _KINDS}
        imported = counts["confirmed"] + counts["corrected"] + counts["unresolved"]
        facts = {"imported": imported, **counts, "blank": answers.blank, "stale": len(verdicts.stale)}
        with recorded("review import", settings, source) as record:
            book = replace(book, decided=ledger.entry + 1) if verdicts.rows else book
            if book != ledger.book or set(verdicts.agreed) - agreed:
                origin = Origin("review import", record.id, book.latest_period)
                noted = {**facts, "file": name, "agreed": verdicts.agreed}
                ledger.prepare(decisions_frame(verdicts.rows), book, noted, origin).commit()
            record.log_metrics({**facts, "conflicts": len(verdicts.conflicts)})
    return Summary(
        [
            "Recorded {imported:,} decision(s): {confirmed:,} confirmed, {corrected:,} corrected.".format(
                **facts
            ),
            "{unchanged:,} were in the ledger already, and {blank:,} row(s) were left blank.".format(**facts),
        ],
        {**facts, "conflicts": verdicts.conflicts, "ledger": settings.ledger, "run_id": record.id},
        f"score the period again to update its output, then: sortyard audit --ledger {settings.ledger}",
        list(_notes(verdicts)),
        [
            {
                "Conflict on": each["id"],
                "Earlier": each["earlier"] or "",
                "In this file": ", ".join(each["now"]),
            }
            for each in verdicts.conflicts[:20]
        ],
    )


def _read(settings: ReviewImportSettings) -> Table:
    """A reviewer may have added a sheet of their own, or shown the hidden one."""
    try:
        return read_table(settings)
    except InputError as error:
        if settings.sheet or repr(SHEET) not in str(error):
            raise
        return read_table(settings.model_copy(update={"sheet": SHEET}))


def _notes(verdicts: Verdicts) -> Iterator[str]:
    if verdicts.conflicts:
        yield (
            f"{len(verdicts.conflicts):,} product(s) have conflicting decisions; all are in the history. "
            "A later import stands; two codes in one file send the product back to review."
        )
    if unresolved := verdicts.counts["unresolved"]:
        yield f"{unresolved:,} decision(s) conflict or name a code since split, and settle nothing."
    if verdicts.stale:
        yield (
            f"The text of {listing(verdicts.stale, 5)} has changed since the reviewer saw it. "
            "The decision is kept for the old text, and does not settle the new one."
        )
    if verdicts.overruled:
        yield (
            f"The answers for {listing(verdicts.overruled, 5)} were imported before, and the text or the "
            "code has changed since. To apply them once more, add --again."
        )
    if respelled := list(dict.fromkeys(verdicts.answers.respelled)):
        yield f"Read {listing(respelled, 5)}."
