"""Turn any learner's class probabilities into candidates, and judge how familiar each row is."""

from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyspark.ml import Model
from pyspark.sql import DataFrame

from sortyard.learners.calibration import Calibration
from sortyard.learners.candidates import EMPTY, NO_SCORE, SCHEMA, TOO_LONG, Candidates
from sortyard.learners.fitted import PROBABILITIES
from sortyard.learners.rows import Rows, places_in, rows_in
from sortyard.learners.sharing import on_workers
from sortyard.runtime.batches import BatchFunction, append_columns
from sortyard.runtime.columns import col
from sortyard.runtime.stages import Arrays, Stage
from sortyard.tabular.inputs import CATEGORIES, NUMBERS
from sortyard.tabular.preparation import category_codes, known_categories
from sortyard.text.inputs import TEXT


class Ranking(Stage, Model):
    """Adds the candidates' columns, and drops the working columns; a regression keeps its estimate.

    So `empty`, `too_long` and familiarity mean the same for every learner. Cells are as familiar as the
    share of them that is of a kind seen before, and not at all if a number lies outside the seen range
    tripled. `arrays` has those `ranges`, the linear learner's vocabulary with no weights, and once it is
    fitted the calibration.
    """

    classes: int = 0
    categories: list[list[str]] = field(default_factory=list)
    arrays: Arrays = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Rows, classes: int, vocabulary: Arrays | None = None) -> Self:
        """Learn what is familiar. The vocabulary is that of the rows, if no other is given."""
        if vocabulary is None and (worded := rows[rows.text != ""]):
            from sortyard.learners.linear.fitting import vocabulary_of

            vocabulary = vocabulary_of(pa.array(worded.text))
        low, high = np.fmin.reduce(rows.numbers), np.fmax.reduce(rows.numbers)
        ranges = np.array([2 * low - high, 2 * high - low, np.isnan(rows.numbers).any(axis=0)])
        arrays = {"ranges": ranges, **(vocabulary or {})}
        return cls(classes=classes, categories=known_categories(rows.categories), arrays=arrays)

    def _transform(self, frame: DataFrame) -> DataFrame:
        read = [name for name in (TEXT, NUMBERS, CATEGORIES) if name in frame.columns]
        kept = [col(name) for name in frame.columns if not name.startswith("_sortyard_")]
        narrow = frame.select(*kept, *read, PROBABILITIES)
        stage, places = on_workers(self, frame, type(self)), places_in(narrow)

        def start() -> BatchFunction:
            def compute(batch: pa.RecordBatch) -> list[pa.Array]:
                outputs = batch.columns[-1].flatten().to_numpy().reshape(len(batch), -1)
                return stage().rank(rows_in(batch, places), outputs).to_arrow()

            return compute

        return append_columns(narrow, SCHEMA, start).drop(*read, *[PROBABILITIES] * bool(self.classes))

    def rank(self, rows: Rows, probabilities: np.ndarray) -> Candidates:
        """The rows' candidates, calibrated if there is a calibration."""
        found = self._screen(rows)
        if not self.classes:
            return found
        found = rank(found, probabilities)
        calibrate = Calibration.among(self.arrays)
        return calibrate(found) if calibrate else found

    @cached_property
    def _scorer(self) -> Any:
        from sortyard.learners.linear.kernel import Scorer

        return Scorer(self.arrays, 1)

    def _screen(self, rows: Rows) -> Candidates:
        """Familiarity, and in place of the best class 0, `EMPTY` or `TOO_LONG`."""
        if "keys" in self.arrays:
            found = self._scorer(pa.array(rows.text, pa.string()))
        else:
            found = Candidates.blank(len(rows))
            found.labels[0] = EMPTY
        if not rows.numbers.size and not rows.categories.size:
            return found
        (low, high, gaps), missing = self.arrays["ranges"], np.isnan(rows.numbers)
        in_range = np.where(missing, gaps > 0, (rows.numbers >= low) & (rows.numbers <= high))
        share = np.hstack([in_range, category_codes(rows.categories, self.categories) >= 0]).mean(axis=1)
        share[~(in_range | missing).all(axis=1)] = 0
        worded, filled = found.labels[0] >= 0, ~missing.all(axis=1) | (rows.categories != "").any(axis=1)
        found.familiarity[:] = np.where(worded, np.minimum(found.familiarity, share), share)
        found.labels[0, filled & (found.labels[0] != TOO_LONG)] = 0
        return found


def rank(found: Candidates, probabilities: np.ndarray) -> Candidates:
    """Put the likeliest classes into `found`, in the rows that can be scored."""
    left, every = np.nan_to_num(probabilities), np.arange(len(probabilities))
    found.scores[2], found.labels[2] = NO_SCORE, -1
    for at in range(min(3, left.shape[1])):
        best = left.argmax(axis=1)
        found.labels[at] = np.where(found.labels[0] < 0, found.labels[0], best)
        found.scores[at], left[every, best] = np.log(left[every, best] + 1e-6), -1
    return found
