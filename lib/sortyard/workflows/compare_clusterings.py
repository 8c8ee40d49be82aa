"""Compare clusterings: representation by method by k, on one sample of the texts."""

from contextlib import ExitStack
from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.choosing import choose_k
from sortyard.clustering.comparison import Trial, trials
from sortyard.clustering.description import describe
from sortyard.clustering.documents import documents, draw
from sortyard.clustering.keywords import Terms
from sortyard.clustering.sample import KEY, Sample, lowest_keys
from sortyard.errors import InputError
from sortyard.reports.cluster_comparison import leaderboard_rows, write_comparison_report
from sortyard.runtime.columns import find_columns
from sortyard.runtime.frames import held
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.tracking import recorded
from sortyard.settings.base import command_line
from sortyard.settings.compare import CompareSettings
from sortyard.summary import Summary
from sortyard.text.inputs import TEXT
from sortyard.text.languages import detect_languages
from sortyard.text.representations import DEFAULT_ENCODERS, represent
from sortyard.text.stop_words import stop_words


def run(settings: CompareSettings) -> Summary:
    source = read_table(settings)
    inputs = find_columns(source.frame, settings.text or [])
    subjects = find_columns(source.frame, [settings.subjects])[0] if settings.subjects else None
    rows = documents(source.frame, inputs, subject=subjects).where(F.trim(TEXT) != "")
    rows = rows.withColumn("subject", F.nullif(F.trim("subject"), F.lit("")))
    with recorded("compare", settings, source) as record, ExitStack() as cleanup:
        rows = lowest_keys(rows, settings.sample).groupBy(KEY, TEXT).agg(F.min("subject").alias("subject"))
        rows = cleanup.enter_context(held(rows))
        languages = settings.language or detect_languages(rows, TEXT)
        samples, encoders = _samples(rows, settings, languages)
        shared = next(iter(samples.values()))
        if subjects and shared.rows["subject"].nunique() < 2:
            raise InputError(
                f"{subjects!r} has fewer than two subjects.", "Name another column in --subjects."
            )
        terms = Terms(shared.rows["text"].tolist(), stop_words([*languages, "en"]))
        ks = sorted(set(settings.k or _around_chosen_k(list(samples.values())[-1], settings.seed)))
        tried: list[tuple[str, Trial]] = []
        for name, sample in samples.items():
            with step(f"Clustering {name}"):
                tried += [(name, t) for t in trials(sample, terms, settings.algorithms, ks, settings.seed)]
        measure = "v_measure" if subjects else "coherence"
        tried.sort(key=lambda entry: -(entry[1].measures[measure] or 0))
        board = [_entry(name, encoders[name], trial) for name, trial in tried]
        name, best = tried[0]
        sizes = np.bincount(best.labels)
        description = describe(samples[name], best.labels, np.arange(len(sizes)) + 1, sizes, {}, languages)
        report = write_comparison_report(settings, board, measure, description, len(shared))
        record.log_metrics(best.measures)
        record.log_json("leaderboard", {"leaderboard": board})
        record.log_file(report)
    facts = {"leaderboard": board, "ranked_by": measure, "texts": len(shared), "languages": languages}
    return Summary(
        [f"Compared {len(board)} clusterings of {len(shared):,} distinct texts.", f"Report: {report}"],
        facts | {"report": str(report), "run_id": record.id},
        _command(board[0], settings),
        [f"Ranked by {measure}. Compare silhouette and Davies-Bouldin (DB) within one representation."],
        leaderboard_rows(board),
    )


def _samples(
    rows: DataFrame, settings: CompareSettings, languages: list[str]
) -> tuple[dict[str, Sample], dict[str, str | None]]:
    """Each representation's vectors of the texts that all of them can tell apart, and its encoder."""
    samples, encoders = {}, {}
    for entry in dict.fromkeys(settings.representations or ["tfidf", settings.representation]):
        kind, _, encoder = entry.partition("=")
        own = encoder or (settings.encoder if kind == settings.representation else None)
        chosen = settings.model_copy(update={"representation": kind, "encoder": own})
        representation = represent(rows, TEXT, chosen, languages)
        encoders[entry] = representation.facts["encoder"]
        with held(representation.frame) as vectors:
            samples[entry] = draw(vectors, size=settings.sample + 1)
    keys = list(set.intersection(*(set(sample.rows[KEY]) for sample in samples.values())))
    return {
        name: each.part(np.flatnonzero(each.rows[KEY].isin(keys))) for name, each in samples.items()
    }, encoders


def _around_chosen_k(sample: Sample, seed: int) -> list[int]:
    k = choose_k(sample, seed)[0]
    return [max(2, min(each, len(sample))) for each in (k // 2, k, 2 * k)]


def _entry(name: str, encoder: str | None, trial: Trial) -> dict[str, Any]:
    return {
        "learner": f"{name} {trial.algorithm} k={trial.k}",
        "representation": name,
        "encoder": encoder,
        "algorithm": trial.algorithm,
        "k": trial.k,
        **trial.measures,
    }


def _command(entry: dict[str, Any], settings: CompareSettings) -> str:
    kind = entry["representation"].partition("=")[0]
    options = ("engine", "max_tokens", "windows") if kind in DEFAULT_ENCODERS else ("vocabulary",)
    flags = {"representation": kind} | {name: entry[name] for name in ("encoder", "algorithm", "k")}
    flags |= settings.model_dump(include={"text", "language", "seed", *options}, exclude_defaults=True)
    return command_line("cluster", flags | {"input": "SRC", "id": "COL", "model": "NAME", "output": "DEST"})
