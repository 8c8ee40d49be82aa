"""Fit a classifier, measure it out of fold, and register it."""

import shlex
from typing import Any

from sortyard.coding.ledger import Ledger
from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import listing
from sortyard.learners.classifier import Training
from sortyard.learners.examples import FOLDS, Examples
from sortyard.learners.inputs import choose_inputs
from sortyard.learners.table import find_learner
from sortyard.metrics.assessment import Assessment
from sortyard.reports.training_notes import data_notes, promise_notes
from sortyard.runtime.batches import sized_batches
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.registry import Version, put_in_use, register, version_in_use
from sortyard.runtime.tracking import recorded
from sortyard.settings.train import TrainSettings
from sortyard.summary import Summary
from sortyard.workflows.challenge import challenge
from sortyard.workflows.kept_examples import keep_examples
from sortyard.workflows.quality import check_codes, publish, read_taxonomy
from sortyard.workflows.retraining import with_decisions


def run(settings: TrainSettings) -> Summary:
    learner = find_learner(settings.learner)
    source = read_table(settings)
    earlier = version_in_use(settings.home, settings.model, "classifier")
    taxonomy = read_taxonomy(settings, settings.taxonomy) or Taxonomy()
    inputs, left_out = choose_inputs(source.frame, settings.label, settings.text, settings.drop)
    rows, notes = source.frame, [f"Left out column {name!r}: {why}." for name, why in left_out.items()]
    facts: dict[str, Any] = {"inputs": inputs, "left_out": left_out}
    if settings.ledger:
        ledger = Ledger.open(settings.ledger, settings.home)
        rows, decisions, moved = with_decisions(rows, inputs, settings, ledger)
        notes += [*moved, f"The rows include {decisions:,} decisions of people from {settings.ledger}."]
        facts |= {"human_decisions": decisions, "ledger_entry": ledger.entry}
    options = settings.model_dump(include={"label", "metric", "precision", "seed"})
    with (
        step(f"Training {settings.learner}"),
        sized_batches(source.row_bytes),
        Examples.of(rows, inputs, settings.label, settings.seed) as examples,
    ):
        check_codes(taxonomy, examples.classes)
        training = learner(inputs=inputs, **options).train(examples, taxonomy)
        return _register(settings, source, training, earlier, facts, notes)


def _register(
    settings: TrainSettings,
    source: Table,
    training: Training,
    earlier: Version | None,
    facts: dict[str, Any],
    notes: list[str],
) -> Summary:
    examples, decision = training.examples, training.decision
    assessment = Assessment.of(source.frame.sparkSession.createDataFrame(training.held_out))
    verdict, comparison = challenge(settings, training, earlier) if earlier else ("", {})
    notes = [*notes, *data_notes(training), *promise_notes(training)]
    if suspects := training.suspects():
        notes.append(f"The report lists {len(suspects)} training labels that are probably wrong.")
    method = f"by {FOLDS}-fold cross-validation" if examples.is_small else "held out"
    basis = f"Measured on {training.held_out.weight.sum():,.0f} distinct texts, {method}. {verdict}".strip()
    chosen = {f"chosen_{name}": value for name, value in training.chosen.items()}
    with recorded("train", settings, source, **chosen, **facts) as record:
        keep_examples(record, settings, examples)
        record.log_metrics({f"comparison_{name}": value for name, value in comparison.items()})
        version = register(record, settings, settings.model, training.model, "classifier")
        words = {"title": f"Training of {version}", "basis": basis, "notes": notes, "suspects": suspects}
        lines, figures = publish(record, settings, "train", assessment, decision, decision.taxonomy, **words)
        if in_use := earlier is None or settings.promote:
            put_in_use(settings.home, version)
    learned = f"{examples.rows:,} rows of {listing(facts['inputs'])} in {len(examples.classes):,} classes"
    return Summary(
        [f"Trained {version} ({settings.learner}) on {learned}.", *lines],
        {
            "model": version.name,
            "version": version.number,
            "in_use": in_use,
            "learner": settings.learner,
            "rows": examples.rows,
            "classes": len(examples.classes),
            "threshold": decision.threshold,
            **chosen,
            **facts,
            **figures,
            "comparison": comparison or None,
            "suspect_labels": suspects,
        },
        f"{version} is in use: sortyard score --model {shlex.quote(version.name)} --input NEW --output DEST"
        if in_use
        else f"{earlier} stays in use until you run: sortyard promote --model {shlex.quote(str(version))}",
        notes,
    )
