"""Fit a network on a frame of texts."""

from collections.abc import Callable
from functools import partial

from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from rich import get_console

from sortyard.learners.fitted import Fitted
from sortyard.learners.networks import starts
from sortyard.learners.networks.extra import require
from sortyard.learners.networks.job import INPUT, WATCHED, Job
from sortyard.learners.networks.launching import launch
from sortyard.learners.networks.model import Network
from sortyard.settings.learning import Method
from sortyard.text.inputs import TEXT

STARTS: dict[str, Callable[[Method, DataFrame], starts.Start]] = {
    "cnn": partial(starts.of_words, width=50),
    "lstm": partial(starts.of_words, width=100),
    "frozen-encoder": starts.of_frozen_encoder,
    "tuned-encoder": starts.of_tuned_encoder,
}


def fit_network(kind: str, method: Method, rows: DataFrame, watched: DataFrame, classes: int) -> Fitted:
    """Learn from `rows`, and keep the epoch that does best on `watched` (or on `rows`, if it is empty).

    Both have `TEXT`, `label` (a place among `classes`), `share` and `draw`.
    """
    require(kind)
    start = STARTS[kind](method, rows)
    totals = rows.groupBy("label").agg(F.round(F.sum("share"), 6).alias("size"), F.count("*").alias("rows"))
    found = {row.label: row for row in totals.collect()}
    job = Job(
        kind=kind,
        shape=start.shape,
        sizes=[float(found[label].size) if label in found else 0.0 for label in range(classes)],
        rows=sum(row.rows for row in found.values()),
        start=start.weights,
        most_epochs=method.epochs,
        favour_small_classes=method.metric == "macro_f1" and method.balance == "none",
        seed=method.seed,
        quiet=get_console().quiet,
    )
    both = _marked(rows, False).union(_marked(rows if watched.isEmpty() else watched, True))
    inputs = PipelineModel(start.stages).transform(both).select(INPUT, WATCHED, "label", "share", "draw")
    outcome = launch(job, inputs)
    weights = {name: start.weights[name] if new is None else new for name, new in outcome.weights.items()}
    network = Network(kind=kind, classes=classes, shape=start.shape, arrays=weights)
    return Fitted([*start.stages, network], start.chosen | outcome.chosen, outcome.curves)


def _marked(rows: DataFrame, watched: bool) -> DataFrame:
    return rows.select(TEXT, "label", "share", "draw", F.lit(watched).alias(WATCHED))
