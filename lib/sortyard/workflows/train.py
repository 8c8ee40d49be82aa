"""Fit a learner, measure it out of fold, and register it."""

import shlex
from typing import Any

from sortyard.coding.ledger import Ledger
from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import listing
from sortyard.learners.examples import FOLDS
from sortyard.learners.networks.extra import require
from sortyard.learners.problem import pose, ready
from sortyard.learners.table import find_learner
from sortyard.learners.training import Training, train
from sortyard.metrics.assessment import Assessment
from sortyard.metrics.quantities import measure_quantities
from sortyard.reports.training_notes import data_notes, input_notes, promise_notes, small_class_notes
from sortyard.runtime.batches import sized_batches
from sortyard.runtime.frames import compact
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.registry import Version, put_in_use, register, version_in_use
from sortyard.runtime.tracking import Run, recorded
from sortyard.settings.train import TrainSettings
from sortyard.summary import Summary
from sortyard.workflows.challenge import challenge
from sortyard.workflows.kept_examples import keep_examples
from sortyard.workflows.quality import check_codes, publish, publish_regression, read_taxonomy
from sortyard.workflows.retraining import with_decisions

KINDS = {"classification": "classifier", "regression": "regressor"}


def run(settings: TrainSettings) -> Summary:
    if settings.learner != "auto" and find_learner(settings.learner).watches:
        require(settings.learner)
    source = read_table(settings)
    rows = compact(source.frame)
    problem = pose(rows, settings, source.typed, text_only=bool(settings.ledger))
    earlier = version_in_use(settings.home, settings.model, KINDS[problem.target.task])
    taxonomy = read_taxonomy(settings, settings.taxonomy) or Taxonomy()
    notes: list[str] = []
    facts: dict[str, Any] = {}
    if settings.ledger:
        ledger = Ledger.open(settings.ledger, settings.home)
        rows, decisions, moved = with_decisions(rows, problem.inputs.text, settings, ledger)
        notes += [*moved, f"The rows include {decisions:,} decisions of people from {settings.ledger}."]
        facts |= {"human_decisions": decisions, "ledger_entry": ledger.entry}
    with (
        step("Training"),
        sized_batches(source.row_bytes),
        ready(rows, problem, settings) as (problem, material),
    ):
        examples = material.examples
        check_codes(taxonomy, examples.classes)
        training = train(material, settings.method(learner=problem.learner), settings.precision, taxonomy)
        notes = [*input_notes(rows, problem.inputs, problem.left_out), *notes, *data_notes(examples)]
        notes += small_class_notes(examples, None, settings.smote_neighbours * (settings.balance == "smote"))
        facts |= {"learner": problem.learner, "inputs": problem.inputs.inputs, "left_out": problem.left_out}
        return _register(settings, source, training, earlier, facts, notes)


def _register(
    settings: TrainSettings,
    source: Table,
    training: Training,
    earlier: Version | None,
    facts: dict[str, Any],
    notes: list[str],
) -> Summary:
    examples, measured = training.examples, training.held_out.weight.sum()
    verdict, comparison = challenge(settings, training, earlier) if earlier else ("", {})
    method = f"by {FOLDS}-fold cross-validation" if measured > examples.size - 0.5 else "held out"
    basis = f"Measured on {measured:,.0f} {examples.unit}, {method}. {verdict}".strip()
    chosen = {f"chosen_{name}": value for name, value in training.chosen.items()}
    with recorded("train", settings, source, **chosen, **facts) as record:
        if examples.classes and not examples.inputs.cells:
            keep_examples(record, settings, examples)
        record.log_metrics({f"comparison_{name}": value for name, value in comparison.items()})
        version = register(record, settings, settings.model, training.model, KINDS[examples.target.task])
        words = {"title": f"Training of {version}", "basis": basis}
        lines, figures = _publish(record, settings, training, notes, words)
        if in_use := earlier is None or settings.promote:
            put_in_use(settings.home, version)
    classes = f" in {len(examples.classes):,} classes" * bool(examples.classes)
    learned = f"{examples.rows:,} rows of {listing(facts['inputs'])}{classes}"
    return Summary(
        [f"Trained {version} ({facts['learner']}) on {learned}.", *lines],
        {
            "model": version.name,
            "version": version.number,
            "in_use": in_use,
            "task": examples.target.task,
            "rows": examples.rows,
            "rows_left_out": examples.rows_left_out,
            **chosen,
            **facts,
            **figures,
            "comparison": comparison or None,
        },
        f"{version} is in use: sortyard score --model {shlex.quote(version.name)} --input NEW --output DEST"
        if in_use
        else f"{earlier} stays in use until you run: sortyard promote --model {shlex.quote(str(version))}",
        notes,
    )


def _publish(
    record: Run, settings: TrainSettings, training: Training, notes: list[str], words: dict[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """Report on the held-out rows, adding to `notes`."""
    rows, examples = training.held_out, training.examples
    if not examples.classes:
        columns = (rows[name].to_numpy() for name in ("truth", "prediction", "weight"))
        measures = measure_quantities(*columns, training.chosen["features"])  # type: ignore[call-arg]
        return publish_regression(record, settings, "train", measures, rows, notes=notes, **words)
    decision, suspects = training.decision, training.suspects()
    notes += promise_notes(training)
    if suspects:
        notes.append(f"The report lists {len(suspects)} training labels that are probably wrong.")
    assessment = Assessment.of(examples.frame.sparkSession.createDataFrame(rows).coalesce(1))
    words |= {"notes": notes, "suspects": suspects, "epochs": training.curves}
    lines, figures = publish(record, settings, "train", assessment, decision, decision.taxonomy, **words)
    more = {"classes": len(examples.classes), "threshold": decision.threshold, "suspect_labels": suspects}
    return lines, figures | more | ({"epochs": list(training.curves)} if training.curves else {})
