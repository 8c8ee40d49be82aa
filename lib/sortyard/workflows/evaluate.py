"""Measure a registered classifier on labelled rows."""

from pyspark.ml import PipelineModel
from pyspark.sql import functions as F

from sortyard.errors import ModelError, listing
from sortyard.learners.examples import label_text
from sortyard.metrics.assessment import Assessment
from sortyard.runtime.batches import sized_batches
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.registry import find_version, load_version
from sortyard.runtime.tracking import recorded
from sortyard.settings.evaluate import EvaluateSettings
from sortyard.summary import Summary
from sortyard.text.inputs import joined
from sortyard.workflows.quality import check_codes, publish, read_taxonomy

TRUTH = "sortyard_truth"


def run(settings: EvaluateSettings) -> Summary:
    version = find_version(settings.home, settings.model)
    if version.kind != "classifier":
        raise ModelError(f"{version} is a {version.kind}.", "`evaluate` measures classifiers.")
    source = read_table(settings)
    *stages, decision = load_version(settings, version).stages
    taxonomy = read_taxonomy(settings, settings.taxonomy) or decision.taxonomy
    inputs = find_columns(source.frame, stages[0].inputs)
    truth = label_text(source.frame, settings.label or decision.label)
    labelled = source.frame.select(*map(col, inputs), truth.alias(TRUTH)).dropna(subset=TRUTH)
    results = decision.columns()
    rows = (
        PipelineModel(stages)
        .transform(labelled)
        .select(
            joined(labelled, inputs).alias("text"),
            decision.spelled(F.col(TRUTH)).alias("truth"),
            results["prediction"].cast("string").alias("prediction"),
            results["confidence"].alias("confidence"),
            results["status"].alias("status"),
            decision.familiar().alias("familiar"),
            F.lit(1).alias("weight"),
        )
    )
    with step(f"Evaluating {version}"), sized_batches(source.row_bytes):
        assessment = Assessment.of(rows)
    pairs = assessment.pairs
    if settings.taxonomy is not None:
        check_codes(taxonomy, pairs.truth)
    count, notes = int(pairs.weight.sum()), []
    if unlabelled := source.frame.count() - count:
        notes.append(f"Left out {unlabelled:,} rows with no label.")
    if unseen := sorted(set(pairs.truth) - set(decision.classes)):
        notes.append(f"The model never saw these labels, so their rows count as wrong: {listing(unseen, 5)}.")
    if unscored := int(pairs.weight[pairs.prediction.isna()].sum()):
        notes.append(f"{unscored:,} rows with an empty or too long text count as wrong.")
    with recorded("evaluate", settings, source, model_version=version.number) as record:
        words = {"title": f"Evaluation of {version}", "basis": f"Measured {version} on {count:,} rows."}
        lines, facts = publish(
            record, settings, "evaluate", assessment, decision, taxonomy, notes=notes, **words
        )
    return Summary(
        lines,
        {
            "model": version.name,
            "version": version.number,
            "rows": count,
            "unseen_labels": unseen[:100],
            **facts,
        },
        f"read the report; if it is good, sortyard score --model {version} --input NEW --output DEST",
        notes,
    )
