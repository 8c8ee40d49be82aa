"""What a user should know about the data that a model was trained on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pyspark.sql import DataFrame

from sortyard.errors import listing, tally
from sortyard.learners.calibrating import LEAST_CONFIDENCE, texts_needed
from sortyard.learners.examples import Examples
from sortyard.learners.protocols import Protocol
from sortyard.learners.rows import Rows
from sortyard.learners.training import Training
from sortyard.reports.cell_notes import cell_notes
from sortyard.tabular.inputs import Inputs


def input_notes(frame: DataFrame, inputs: Inputs, left_out: dict[str, str]) -> Iterator[str]:
    for reason, count in Counter(left_out.values()).items():
        names = listing(name for name, why in left_out.items() if why == reason)
        yield f"Left out {'column' if count == 1 else f'{count:,} columns,'} {names}: {reason}."
    yield from cell_notes({"unreadable_numbers": inputs.unreadable_numbers(frame)})


def data_notes(examples: Examples) -> Iterator[str]:
    for reason, rows in sorted(examples.rows_left_out.items()):
        yield f"Left out {rows:,} rows with {reason}."
    gaps = np.isnan(Rows.of(examples.sample).numbers).sum(axis=0).tolist()
    if missing := {name: count for name, count in zip(examples.inputs.cells, gaps, strict=False) if count}:
        among = "" if examples.is_small else f" Of {len(examples.sample):,} sampled rows"
        yield f"A missing number is taken as its column's median.{among or ' Missing'}: {tally(missing)}."
    alike = Counter(name.casefold() for name in examples.classes)
    if twins := [name for name in examples.classes if alike[name.casefold()] > 1]:
        yield f"These labels differ only in letter case, and count as different classes: {listing(twins, 6)}."


def small_class_notes(examples: Examples, protocol: Protocol | None, neighbours: int) -> Iterator[str]:
    """`neighbours` are SMOTE's, or 0."""
    sizes = dict(zip(examples.classes, examples.sizes, strict=False))
    if rare := [name for name, size in sizes.items() if size <= 1]:
        yield f"These classes have one example each, too few to measure: {listing(rare, 5)}."
    folds = len({split.fold for split in protocol.splits}) if protocol and protocol.name != "loo" else 0
    if few := [name for name, size in sizes.items() if 1 < size < folds]:
        yield f"These classes have too few examples to be in each of {folds} folds: {listing(few, 5)}."
    if few := [name for name, size in sizes.items() if neighbours and 0.8 * size < neighbours + 1]:
        yield (
            f"These classes may have fewer than {neighbours} neighbours in a fold, so SMOTE uses those that "
            f"there are, and leaves a lone example as it is: {listing(few, 5)}."
        )


def promise_notes(training: Training) -> Iterator[str]:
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
            f"The data is too small to prove {promise} for more rows: {count:,.0f} of {total:,.0f} "
            f"were coded with confidence, and it takes {texts_needed(precision):,} with no error. "
            "Add examples, or lower --precision."
        )
    else:
        yield (
            f"The data is too noisy to keep {promise} for more rows: {count / total:.0%} of rows reach "
            f"a confidence of {LEAST_CONFIDENCE}"
            + (f", and {right:.1%} of those are right" if count else "")
            + ". Mend the confusions in the report, add examples, or lower --precision."
        )
