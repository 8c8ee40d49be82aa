"""Give each document the share of its text that others have, and write the passages."""

from contextlib import ExitStack
from pathlib import PurePosixPath

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import OutputError
from sortyard.reports.reuse import summarise, tally, write_reuse_report
from sortyard.reuse.alignment import Passage
from sortyard.reuse.candidates import find_candidates
from sortyard.reuse.documents import whole_texts
from sortyard.reuse.findings import findings
from sortyard.runtime.columns import free_name, renaming_notes
from sortyard.runtime.files import Location
from sortyard.runtime.frames import held
from sortyard.runtime.journal import turn
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_side_table, read_table
from sortyard.runtime.together import together
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.reuse import ReuseSettings
from sortyard.summary import Summary
from sortyard.workflows.reuse_collections import Collection, Comparison


def run(settings: ReuseSettings) -> Summary:
    source = read_table(settings, period=settings.period)
    against = None if settings.against is None else read_side_table(settings, settings.against)
    with ExitStack() as cleanup:
        if settings.index:
            cleanup.enter_context(turn(Location(settings.index)))
        output, passages = _destinations(settings, source, against)
        cleanup.enter_context(whole_texts(max(source.row_bytes, against.row_bytes if against else 0)))
        comparison = Comparison.of(settings, source, against)
        batch, index = comparison.batch, comparison.index
        record = cleanup.enter_context(recorded("reuse", settings, source))
        with step("Finding candidates"):
            fresh = cleanup.enter_context(held(comparison.fresh))
            stored = comparison.stored(fresh, filing=bool(settings.index))
            candidates = find_candidates(fresh, settings.common, cleanup, stored, index)
        with step("Aligning passages"):
            everything = fresh.unionByName(stored) if stored else fresh
            found = cleanup.enter_context(held(findings(candidates, everything)))
            facts = tally(found, everything, settings.against is not None)
        with step(f"Writing {settings.output}"), together() as writes:
            # The index goes first: if the run ends there, no later batch misses these documents.
            if index and settings.index:
                facts |= index.file(candidates.fresh, batch.id_type, writes)
                facts["outdated"] = comparison.outdated
            documents, evidence = _results(found, batch, comparison.source_id_type)
            writes.add(passages.prepare(evidence))
            writes.add(output.prepare(documents))
            facts |= {"output": settings.output, "passages_output": passages.name, "date": batch.date}
            report = write_reuse_report(settings, found, everything, facts)
        record.log_metrics(facts)
        renamed = renaming_notes(
            ["reused_share", "top_source", "status", "source_id", *Passage._fields], [batch.key]
        )
        return summarise(settings, facts | {"report": str(report), "run_id": record.id}, renamed)


def _destinations(settings: ReuseSettings, source: Table, against: Table | None) -> list[Destination]:
    output = Destination(settings.output, "reuse", settings.overwrite, source, settings.period)
    base = settings.output.rstrip("/")
    suffix = "" if output.is_delta else PurePosixPath(base).suffix
    uri = settings.passages or f"{base.removesuffix(suffix)}_passages{suffix}"
    passages = Destination(uri, "reuse passages", settings.overwrite, source, settings.period)
    places = {"--output": output.location, "--passages": passages.location}
    places |= {"--index": Location(settings.index)} if settings.index else {}
    places |= {"--against": against.location} if against and against.location else {}
    taken: dict[str, str] = {}
    for name, place in places.items():
        if (first := taken.setdefault(place.uri, name)) != name:
            raise OutputError(f"{first} and {name} are both {place.uri}.", "Give each table its own place.")
    return [output, passages]


def _results(found: DataFrame, batch: Collection, source_id_type: str) -> tuple[DataFrame, DataFrame]:
    def with_id(frame: DataFrame, **results: Column) -> DataFrame:
        named = (column.alias(free_name(name, [batch.key])) for name, column in results.items())
        return frame.select(F.col("id").cast(batch.id_type).alias(batch.key), *named)

    top, offsets = F.col("top_source").cast(source_id_type), {name: F.col(name) for name in Passage._fields}
    passages = found.select("id", F.inline("passages"))
    return (
        with_id(found, reused_share=F.col("reused_share"), top_source=top, status=F.col("status")),
        with_id(passages, source_id=F.col("source_id").cast(source_id_type), **offsets),
    )
