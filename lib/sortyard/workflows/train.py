"""Fit a classifier, measure it out of fold, and register it."""

from collections import Counter
from collections.abc import Iterator

from sortyard.errors import listing
from sortyard.learners.calibration import LEAST_CONFIDENCE, texts_needed
from sortyard.learners.classifier import Training
from sortyard.learners.examples import FOLDS
from sortyard.learners.inputs import choose_inputs
from sortyard.learners.table import find_learner
from sortyard.metrics.assessment import Assessment
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.registry import put_in_use, register, version_in_use
from sortyard.runtime.tracking import recorded
from sortyard.settings.train import TrainSettings
from sortyard.summary import Summary
from sortyard.workflows.quality import publish


def run(settings: TrainSettings) -> Summary:
    learner = find_learner(settings.learner)
    source = read_table(settings)
    earlier = version_in_use(settings.home, settings.model, "classifier")
    inputs, left_out = choose_inputs(source.frame, settings.label, settings.text, settings.drop)
    with step(f"Training {settings.learner}"):
        options = settings.model_dump(include={"label", "metric", "precision", "seed"})
        training = learner(inputs=inputs, **options).train(source.frame)
        assessment = Assessment.of(source.frame.sparkSession.createDataFrame(training.held_out))
    examples, decision = training.examples, training.decision
    notes = [f"Left out column {name!r}: {reason}." for name, reason in left_out.items()]
    notes += [*_data_notes(training), *_promise_notes(training)]
    measured = f"{training.held_out.weight.sum():,.0f} distinct texts"
    basis = (
        f"Measured on {measured}, {f'by {FOLDS}-fold cross-validation' if examples.is_small else 'held out'}."
    )
    chosen = {f"chosen_{name}": value for name, value in training.chosen.items()}
    with recorded("train", settings, source, **chosen) as record, step("Registering the model"):
        version = register(record, settings, settings.model, training.model, "classifier")
        title = f"Training of {version}"
        lines, facts = publish(
            record, settings, "train", assessment, decision, title=title, basis=basis, notes=notes
        )
        if in_use := earlier is None or settings.promote:
            put_in_use(settings.home, version)
    learned = f"{examples.rows:,} rows of {listing(inputs)} in {len(examples.classes):,} classes"
    return Summary(
        [f"Trained {version} ({settings.learner}) on {learned}.", *lines],
        {
            "model": version.name,
            "version": version.number,
            "in_use": in_use,
            "learner": settings.learner,
            "inputs": inputs,
            "left_out": left_out,
            "rows": examples.rows,
            "classes": len(examples.classes),
            "threshold": decision.threshold,
            **chosen,
            **facts,
        },
        f"{version} is in use: sortyard score --model {version.name} --input NEW --output DEST"
        if in_use
        else f"{earlier} stays in use until you run: sortyard promote --model {version}",
        notes,
    )


def _data_notes(training: Training) -> Iterator[str]:
    examples = training.examples
    for reason, rows in sorted(examples.rows_left_out.items()):
        yield f"Left out {rows:,} rows with {reason}."
    if rare := [name for name, size in zip(examples.classes, examples.sizes, strict=True) if size <= 1]:
        yield f"These classes have one example each, too few to measure: {listing(rare, 5)}."
    alike = Counter(name.casefold() for name in examples.classes)
    if twins := [name for name in examples.classes if alike[name.casefold()] > 1]:
        yield f"These labels differ only in letter case, and count as different classes: {listing(twins, 6)}."


def _promise_notes(training: Training) -> Iterator[str]:
    """Say why few rows are `auto`, where that is so."""
    rows, precision = training.held_out, training.decision.precision
    sure = rows[rows.familiar & (rows.confidence >= LEAST_CONFIDENCE)]
    total, auto = rows.weight.sum(), rows.weight[rows.status == "auto"].sum()
    if auto >= total / 2:
        return
    promise, count = f"a precision of {precision:.1%}", sure.weight.sum()
    right = sure.weight[sure.truth == sure.prediction].sum() / max(count, 1)
    if total < texts_needed(precision) or right >= precision:
        yield (
            f"The data is too small to prove {promise} for more rows: {count:,.0f} of {total:,.0f} texts "
            f"were coded with confidence, and it takes {texts_needed(precision):,} with no error. "
            "Add examples, or lower --precision."
        )
    else:
        yield (
            f"The data is too noisy to keep {promise} for more rows: {count / total:.0%} of texts reach "
            f"a confidence of {LEAST_CONFIDENCE}"
            + (f", and {right:.1%} of those are right" if count else "")
            + ". Mend the confusions in the report, add examples, or lower --precision."
        )
