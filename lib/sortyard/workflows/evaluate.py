"""Measure a registered classifier or regression on labelled rows."""

from typing import Any

from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.learners.decision import Decision
from sortyard.learners.regressor import Estimate
from sortyard.metrics.assessment import Assessment
from sortyard.metrics.quantities import Sums, quantity_measures, terms
from sortyard.reports.cell_notes import cell_notes
from sortyard.reports.plots import MOST_DOTS
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.frames import held
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.registry import Version, find_version, load_version
from sortyard.runtime.tracking import recorded
from sortyard.settings.evaluate import EvaluateSettings
from sortyard.summary import Summary
from sortyard.tabular.labels import BLANKS, label_text, label_value
from sortyard.text.inputs import joined
from sortyard.workflows.quality import check_codes, publish, publish_regression, read_taxonomy
from sortyard.workflows.scoring import batches_for, require_kind, strange_cells

TRUTH = "sortyard_truth"
Measured = tuple[int, list[str], dict[str, Any]]


def run(settings: EvaluateSettings) -> Summary:
    version = find_version(settings.home, settings.model)
    require_kind(version, "`evaluate`", "classifier", "regressor")
    source = read_table(settings)
    model = load_version(settings, version)
    *stages, last = model.stages
    inputs, has_classes = find_columns(source.frame, stages[0].inputs), version.kind == "classifier"
    label = settings.label or last.label
    if has_classes:
        truth = label_text(source.frame, label)
        truth = F.when(~truth.isin([each for each in BLANKS if each not in last.classes]), truth)
    else:
        truth = label_value(source.frame, label, stages[0])
    strange = strange_cells(model, source.frame)
    labelled = source.frame.select(*map(col, inputs), truth.alias(TRUTH)).where(F.col(TRUTH).isNotNull())
    scored, notes = PipelineModel(stages).transform(labelled), list(cell_notes(strange))
    with step(f"Evaluating {version}"), batches_for(model, source):
        if has_classes:
            count, lines, facts = _classes(settings, source, version, scored, last, notes, inputs)
        else:
            count, lines, facts = _quantities(settings, source, version, scored, last, notes)
    return Summary(
        lines,
        {"model": version.name, "version": version.number, "rows": count, **facts, **strange},
        f"read the report; if it is good, sortyard score --model {version} --input NEW --output DEST",
        notes,
    )


def _classes(
    settings: EvaluateSettings,
    source: Table,
    version: Version,
    scored: DataFrame,
    decision: Decision,
    notes: list[str],
    inputs: list[str],
) -> Measured:
    taxonomy, results = read_taxonomy(settings, settings.taxonomy) or decision.taxonomy, decision.columns()
    rows = scored.select(
        joined(scored, inputs).alias("text"),
        decision.spelled(F.col(TRUTH)).alias("truth"),
        results["prediction"].cast("string").alias("prediction"),
        results["confidence"].alias("confidence"),
        results["status"].alias("status"),
        decision.familiar().alias("familiar"),
        F.lit(1).alias("weight"),
    )
    assessment = Assessment.of(rows)
    pairs, count = assessment.pairs, int(assessment.pairs.weight.sum())
    if settings.taxonomy is not None:
        check_codes(taxonomy, pairs.truth)
    if unseen := sorted(set(pairs.truth) - set(decision.classes)):
        notes.append(f"The model never saw these labels, so their rows count as wrong: {listing(unseen, 5)}.")
    if unscored := int(pairs.weight[pairs.prediction.isna()].sum()):
        notes.append(f"{unscored:,} rows with an empty or too long text count as wrong.")
    words = _words(source, version, count, notes, "no label")
    with recorded("evaluate", settings, source, model_version=version.number) as record:
        lines, facts = publish(record, settings, "evaluate", assessment, decision, taxonomy, **words)
    return count, lines, facts | {"unseen_labels": unseen[:100]}


def _quantities(
    settings: EvaluateSettings,
    source: Table,
    version: Version,
    scored: DataFrame,
    estimate: Estimate,
    notes: list[str],
) -> Measured:
    pairs = scored.select(F.col(TRUTH).alias("truth"), estimate.columns()["prediction"].alias("prediction"))
    with held(pairs) as kept:
        rows = kept.dropna()
        dots = rows.orderBy(F.xxhash64("truth", "prediction")).limit(MOST_DOTS).toPandas()
        if dots.empty:
            raise InputError(
                "No row has a number as its label.", "Name the column of true values with --label."
            )
        added = terms(F.col("truth"), F.col("prediction"), F.lit(1), float(dots.truth.mean()))
        sums = Sums(*rows.agg(*map(F.sum, added)).collect()[0])
    words = _words(source, version, sums.weight, notes, "no label or no input")
    with recorded("evaluate", settings, source, model_version=version.number) as record:
        measures = quantity_measures(sums, estimate.width)
        return sums.weight, *publish_regression(record, settings, "evaluate", measures, dots, **words)


def _words(source: Table, version: Version, count: int, notes: list[str], lack: str) -> dict[str, Any]:
    if left_out := source.frame.count() - count:
        notes.insert(0, f"Left out {left_out:,} rows with {lack}.")
    return {
        "title": f"Evaluation of {version}",
        "basis": f"Measured {version} on {count:,} rows.",
        "notes": notes,
    }
