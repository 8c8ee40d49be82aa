"""What a run of `cluster` tells: its summary, its topics table and its report."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from sortyard.clustering.description import Description, Topic
from sortyard.clustering.fitting import Found
from sortyard.clustering.topics import Topics
from sortyard.reports.cluster_charts import colour, heat_chart, map_chart, time_chart, tree_chart
from sortyard.reports.page import percent, write_report
from sortyard.runtime.frames import local_frame
from sortyard.runtime.registry import Version
from sortyard.settings.cluster import ClusterSettings
from sortyard.summary import Summary
from sortyard.text.representations import Representation

_SCHEMA = """cluster int, name string, size long, share double, keywords array<string>,
    typical_ids array<string>, typical_texts array<string>, first_version int, split_from int,
    merged_from array<int>, model_version int"""
_IN_TERMINAL = 30


@dataclass(frozen=True)
class Outcome:
    """All that one run found."""

    settings: ClusterSettings
    version: Version
    previous: Version | None
    representation: Representation
    found: Found
    stage: Topics
    description: Description
    empty: int
    sampled: int
    date: str | None
    timeline: pd.DataFrame
    places: pd.DataFrame
    topics_output: str
    notes: list[str]

    @property
    def topics(self) -> list[Topic]:
        return sorted(self.description.topics, key=lambda topic: (-topic.size, topic.id))

    @property
    def placed(self) -> int:
        return sum(topic.size for topic in self.topics)


def topics_table(outcome: Outcome) -> DataFrame:
    return local_frame(_topic_rows(outcome), _SCHEMA).coalesce(1)


def write_cluster_report(outcome: Outcome) -> Path:
    description = outcome.description
    return write_report(
        outcome.settings,
        "cluster",
        "cluster.html",
        title=f"Topics of {outcome.version}",
        outcome=outcome,
        lines=_method_lines(outcome),
        notes=_notes(outcome),
        colour=colour,
        by_id={topic.id: topic for topic in outcome.topics},
        tree=tree_chart(description),
        heat=heat_chart(description),
        groups=map_chart(description, outcome.places),
        over_time=time_chart(description, outcome.timeline),
    )


def summarise(outcome: Outcome, report: Path, run_id: str) -> Summary:
    settings, topics, found = outcome.settings, outcome.topics, outcome.found
    facts = {
        "rows": outcome.placed + outcome.empty,
        "empty": outcome.empty,
        "k": len(topics),
        "algorithm": settings.algorithm,
        **outcome.representation.facts,
        "model": settings.model,
        "version": outcome.version.number,
        "previous_version": outcome.previous and outcome.previous.number,
        "kept": found.kept,
        "changes": [asdict(event) for event in found.events if outcome.previous],
        "modularity": found.curve,
        "topics": _topic_rows(outcome),
        "output": settings.output,
        "topics_output": outcome.topics_output,
        "report": str(report),
        "run_id": run_id,
    }
    shown = f" (the {_IN_TERMINAL} largest are below)" if len(topics) > _IN_TERMINAL else ""
    lines = [
        f"Placed {outcome.placed:,} documents in {len(topics):,} topics{shown}; "
        f"{outcome.empty:,} rows are empty.",
        *_method_lines(outcome),
        f"Wrote {settings.output} and {outcome.topics_output}. {outcome.version} is in use.",
        f"Report: {report}",
    ]
    table = [
        {"Topic": str(topic.id), "Size": f"{topic.size:,}"}
        | ({"Name": topic.name or ""} if outcome.stage.names else {})
        | {"Keywords": ", ".join(topic.keywords[:6])}
        for topic in topics[:_IN_TERMINAL]
    ]
    next_step = (
        f"name topics with --names, or place new documents with `sortyard score --model {settings.model}`."
    )
    return Summary(lines, facts, next_step, _notes(outcome), table)


def _topic_rows(outcome: Outcome) -> list[dict[str, Any]]:
    history = outcome.stage.history
    origins = {event["cluster"]: event for event in history if event["event"] in ("birth", "split")}
    merges = [event for event in history if event["event"] == "merge"]
    return [
        {
            "cluster": topic.id,
            "name": topic.name,
            "size": topic.size,
            "share": topic.size / outcome.placed,
            "keywords": topic.keywords,
            "typical_ids": [key for key, _ in topic.typical],
            "typical_texts": [caption for _, caption in topic.typical],
            "first_version": origins[topic.id]["version"],
            "split_from": origins[topic.id]["other"],
            "merged_from": [event["cluster"] for event in merges if event["other"] == topic.id],
            "model_version": outcome.version.number,
        }
        for topic in sorted(outcome.topics, key=lambda topic: topic.id)
    ]


def _method_lines(outcome: Outcome) -> list[str]:
    found = outcome.found
    source = "given" if outcome.settings.k else "chosen by modularity" if found.curve else "carried forward"
    lines = [
        *outcome.representation.lines,
        f"Method: {outcome.settings.algorithm}; the number of topics was {source}.",
    ]
    if outcome.previous:
        counts = Counter(event.event for event in found.events)
        changes = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in counts.items())
        kept = "" if found.kept is None else f"; {percent(found.kept)} of the earlier documents keep their id"
        lines.append(f"Since {outcome.previous}: {changes or 'the same topics'}{kept}.")
    return lines


def _notes(outcome: Outcome) -> list[str]:
    notes, k, found = list(outcome.notes), outcome.settings.k, outcome.found
    if k and len(found.ids) < k:
        notes.append(f"The method could fill only {len(found.ids)} of the {k} topics.")
    if k and found.homeless:
        notes.append(
            f"{percent(found.homeless)} of the documents are of a new subject. Without --k it gets a topic."
        )
    if outcome.date and (undated := outcome.placed - int(outcome.timeline.to_numpy().sum())):
        notes.append(f"{undated:,} documents have no readable date in {outcome.date!r}.")
    return notes
