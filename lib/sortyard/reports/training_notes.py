"""What a user should know about the data that a classifier was trained on."""

from collections import Counter
from collections.abc import Iterator

from sortyard.errors import listing
from sortyard.learners.calibrating import LEAST_CONFIDENCE, texts_needed
from sortyard.learners.classifier import Training


def data_notes(training: Training) -> Iterator[str]:
    examples = training.examples
    for reason, rows in sorted(examples.rows_left_out.items()):
        yield f"Left out {rows:,} rows with {reason}."
    if rare := [name for name, size in zip(examples.classes, examples.sizes, strict=True) if size <= 1]:
        yield f"These classes have one example each, too few to measure: {listing(rare, 5)}."
    alike = Counter(name.casefold() for name in examples.classes)
    if twins := [name for name in examples.classes if alike[name.casefold()] > 1]:
        yield f"These labels differ only in letter case, and count as different classes: {listing(twins, 6)}."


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
