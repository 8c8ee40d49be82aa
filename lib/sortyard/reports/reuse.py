"""What a run of `reuse` found, in figures, in words and as a page."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from sortyard.errors import listing
from sortyard.reports.excerpts import most_reused
from sortyard.reports.page import write_report
from sortyard.reuse.documents import FEWEST_WORDS, LONGEST, STATUSES, has_role
from sortyard.reuse.meeting import QUERY, SOURCE
from sortyard.settings.reuse import ReuseSettings
from sortyard.summary import Summary

_BANDS = (0, 0.1, 0.25, 0.5, 0.75, 1)
_MOSTLY = 2 / 3
_NAMED, _QUOTED = 20, 10
_NOTES = {
    "too_short": f"{{0:,}} document(s) have fewer than {FEWEST_WORDS} words and were not checked.",
    "too_long": f"{{0:,}} document(s) have more than {LONGEST:,} characters and were not checked.",
    "sources_too_long": f"{{0:,}} source(s) have more than {LONGEST:,} characters and were not searched.",
    "in_both": "{0:,} document(s) are in --against with the same id and text, and are not their own source.",
    "own_id": "{0:,} document(s) match a source that has their id. If that is an earlier version of the same "
    "document, use --index, where a version replaces the one before.",
    "outdated": "This batch was filed before, and the index keeps the later versions of {0:,} of its "
    "document(s). To go back to the earlier ones, file those documents as a batch of their own.",
}


def tally(found: DataFrame, everything: DataFrame, against: bool) -> dict[str, Any]:
    """Count the findings."""
    share = F.col("reused_share")
    bands = [F.count_if((share > low) & (share <= high)) for low, high in pairwise(_BANDS)]
    hidden = (F.col("boilerplate") > _MOSTLY) & (share < _MOSTLY)
    facts = found.agg(
        F.count("*").alias("rows"),
        *(F.count_if(F.col("status") == status).alias(status) for status in STATUSES),
        F.count_if(share > 0).alias("with_reuse"),
        F.sum(F.size("passages")).alias("passages"),
        F.count_if(F.col("boilerplate") > 0).alias("with_boilerplate"),
        F.count_if(hidden).alias("mostly_boilerplate"),
        F.min(F.when(hidden, F.col("id"))).alias("boilerplate_example"),
        F.count_if(F.size("later") > 0).alias("with_later_source"),
        F.count_if(~F.col("dated")).alias("undated"),
        F.count_if(F.array_contains("passages.source_id", F.col("id"))).alias("own_id"),
        F.array(bands).alias("bands"),
    ).collect()[0].asDict()  # fmt: skip
    facts |= {"later": [], "later_sources": 0}
    if facts["with_later_source"]:
        later = found.select(F.explode("later").alias("id")).distinct()
        facts["later"] = [row.id for row in later.orderBy("id").limit(_NAMED).collect()]
        facts["later_sources"] = later.count()
    if against:
        sources = everything.where(has_role(SOURCE))
        both = sources.join(everything.where(has_role(QUERY)).select("key"), "key", "semi")
        facts |= {"in_both": both.count(), "sources_too_long": sources.where("status = 'too_long'").count()}
    return facts


def _left_out(found: DataFrame) -> list[Row]:
    """How the commonest stretches of boilerplate begin, each with its number of documents and one of them."""
    stretches = found.select("id", F.explode("left_out").alias("text")).groupBy("text")
    counted = stretches.agg(F.count("*").alias("documents"), F.min("id").alias("example"))
    return counted.orderBy(F.desc("documents"), "text").limit(_QUOTED).collect()


def _notes(settings: ReuseSettings, facts: dict[str, Any]) -> list[str]:
    notes = [note.format(facts[name]) for name, note in _NOTES.items() if facts.get(name)]
    if facts["mostly_boilerplate"]:
        notes.append(
            f"{facts['mostly_boilerplate']:,} document(s), such as {facts['boilerplate_example']!r}, are "
            "mostly text that many others have, which was left out as boilerplate. If that text is no "
            "template or licence, raise --common above the number of documents that have it."
        )
    if facts["date"] and facts["undated"]:
        notes.append(
            f"{facts['undated']:,} document(s) have no readable date in {facts['date']!r}, "
            "so their sources may be later than they are."
        )
    if facts["later"] and settings.against is not None:
        notes.append(
            f"{facts['later_sources']:,} source(s) in --against share passages with "
            f"{facts['with_later_source']:,} document(s) but are dated later, and were left out, such as "
            f"{listing(facts['later'], _NAMED)}. If the dates are not those of writing, give --date ''."
        )
    elif facts["later"]:
        notes.append(
            f"Documents in the index that are dated later share passages with this batch, such as "
            f"{listing(facts['later'], _NAMED)}. Run their batches again to bring their results up to date."
        )
    return notes


def _direction(settings: ReuseSettings, date: str | None) -> str:
    if date:
        return f"A source is never later than the document, by the column {date!r}."
    if settings.index:
        return "A source is from the same batch or an earlier one."
    if settings.against is not None:
        return "The sources are those of --against, whenever they were written."
    return "With no dates, shared text counts for both documents."


def write_reuse_report(
    settings: ReuseSettings, found: DataFrame, everything: DataFrame, facts: dict[str, Any]
) -> Path:
    return write_report(
        settings,
        "reuse",
        "reuse.html",
        title="Reused text",
        facts=facts,
        notes=_notes(settings, facts),
        direction=_direction(settings, facts["date"]),
        common=settings.common,
        bands=list(zip(_BANDS, _BANDS[1:], facts["bands"], strict=False)),
        left_out=_left_out(found) if facts["with_boilerplate"] else [],
        documents=most_reused(found, everything) if facts["with_reuse"] else [],
    )


def summarise(settings: ReuseSettings, facts: dict[str, Any], notes: list[str]) -> Summary:
    lines = [
        "Checked {ok:,} of {rows:,} documents: {with_reuse:,} share text, in {passages:,} passage(s).",
        "Wrote {output} and {passages_output}.",
    ]
    if facts["with_boilerplate"]:
        lines.insert(1, "Boilerplate was left out in {with_boilerplate:,} document(s); the report quotes it.")
    if settings.index:
        lines.append("Filed {added:,} new and {changed:,} changed document(s); the index holds {indexed:,}.")
    return Summary(
        [*(line.format(**facts) for line in lines), _direction(settings, facts["date"])],
        facts,
        f"read the passages in {facts['report']}; overlap is evidence, not a verdict.",
        [*_notes(settings, facts), *notes],
    )
