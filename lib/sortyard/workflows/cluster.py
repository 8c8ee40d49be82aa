"""Sort a table's texts into topics, and keep the model that places later ones."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.description import describe, flat_map
from sortyard.clustering.documents import documents, draw
from sortyard.clustering.fitting import Found, find_topics
from sortyard.clustering.sample import KEY, Sample
from sortyard.clustering.timeline import counts_by_period
from sortyard.clustering.topics import Topics, yardsticks
from sortyard.errors import OutputError
from sortyard.reports.clusters import Outcome, summarise, topics_table, write_cluster_report
from sortyard.runtime.columns import find_columns, optional_column, renaming_notes, with_results
from sortyard.runtime.frames import held
from sortyard.runtime.identifiers import require_unique
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.registry import put_in_use, register
from sortyard.runtime.together import together
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.cluster import ClusterSettings
from sortyard.summary import Summary
from sortyard.text.inputs import TEXT, TextInput
from sortyard.text.representations import Representation, represent
from sortyard.text.spreading import Spread
from sortyard.workflows.succession import KIND, Succession


def run(settings: ClusterSettings) -> Summary:
    source = read_table(settings)
    (key,), inputs = find_columns(source.frame, [settings.id]), find_columns(source.frame, settings.text)
    date = optional_column(source.frame, settings.date, "date", "year")
    title = optional_column(source.frame, settings.title, "title")
    destination, topics_destination = _destinations(settings, source)
    line = Succession.of(settings)
    settings = line.settings
    require_unique(source.frame, key)
    rows = documents(source.frame, inputs, id=key, date=date, title=title)
    with recorded("cluster", settings, source, previous=line.version) as record, ExitStack() as cleanup:
        representation = represent(rows, TEXT, settings)
        vectors = cleanup.enter_context(held(representation.frame))
        with step("Finding the topics"):
            sample = draw(vectors, settings.k or len(line.topics.ids))
            earlier = line.earlier(vectors, sample, representation.space)
            found = find_topics(
                sample,
                vectors,
                settings.algorithm,
                settings.k,
                settings.seed,
                line.next_id,
                earlier,
                line.fresh,
            )
            topics = _topics_stage(line, representation, sample, found)
        with step("Placing and describing"):
            placing = [*getattr(found.model, "stages", [found.model]), topics]
            placed = cleanup.enter_context(held(PipelineModel(placing).transform(vectors).drop("title")))
            sizes = {row[0]: row[1] for row in placed.groupBy("cluster").count().collect()}
            by_label = np.array([sizes.get(each, 0) for each in topics.ids])
            languages = representation.languages
            description = describe(sample, found.labels, found.ids, by_label, topics.names, languages)
            timeline = counts_by_period(placed) if date else pd.DataFrame()
            places = flat_map(sample, found.labels, settings.seed)
        with step(f"Writing {settings.output} and the model"):
            record.log_metrics({"next_id": max(line.next_id, max(topics.ids) + 1)})
            model = PipelineModel([Spread(), TextInput(inputs=inputs), *representation.stages, *placing])
            version = register(record, settings, settings.model, model, KIND)
            outcome = Outcome(
                settings, version, line.version, representation, found, topics, description,
                empty=sizes.get(None, 0), sampled=len(sample), date=date, timeline=timeline, places=places,
                topics_output=topics_destination.name,
                notes=[*line.notes(topics.ids), *renaming_notes(Topics.results, [key])],
            )  # fmt: skip
            report = write_cluster_report(outcome)
            with together() as writes:
                writes.add(topics_destination.prepare(topics_table(outcome)))
                writes.add(destination.prepare(_with_own_id(placed, key)))
            put_in_use(settings.home, version)
        summary = summarise(outcome, report, record.id)
        record.log_metrics(summary.facts)
        record.log_json("topics", {"topics": summary["topics"], "history": topics.history})
        record.log_file(report)
    return summary


def _destinations(settings: ClusterSettings, source: Table) -> tuple[Destination, Destination]:
    documents = Destination(settings.output, "cluster", settings.overwrite, source)
    base = settings.output.rstrip("/")
    suffix = "" if documents.is_delta else PurePosixPath(base).suffix
    uri = settings.topics or f"{base.removesuffix(suffix)}_topics{suffix}"
    topics = Destination(uri, "cluster topics", settings.overwrite, source)
    if topics.location.uri == documents.location.uri:
        raise OutputError(f"--topics and --output are both {uri}.", "Give each table its own place.")
    return documents, topics


def _topics_stage(line: Succession, representation: Representation, sample: Sample, found: Found) -> Topics:
    events = [{"version": line.next_version, **asdict(event)} for event in found.events]
    return Topics(
        ids=found.ids.tolist(),
        names=line.names(found.ids.tolist()),
        history=[*line.topics.history, *events],
        recipe=line.recipe(representation),
        space=representation.space,
        arrays=yardsticks(sample.points, found.labels)
        | {"keys": sample.rows[KEY].to_numpy(), "basis": found.basis},
    )


def _with_own_id(placed: DataFrame, key: str) -> DataFrame:
    working = {name: f"_sortyard_{name}" for name in Topics.results}
    rows = placed.select(
        F.col("id").alias(key), *(F.col(name).alias(alias) for name, alias in working.items())
    )
    return with_results(rows, {name: F.col(alias) for name, alias in working.items()}, drop=working.values())
