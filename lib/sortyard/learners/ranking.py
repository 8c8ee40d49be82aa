"""Turn any learner's class probabilities into candidates."""

import numpy as np
import pyarrow as pa
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame

from sortyard.learners.candidates import NO_SCORE, Candidates
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.model import LinearModel
from sortyard.runtime.columns import col
from sortyard.text.inputs import TEXT

PROBABILITIES = "_sortyard_probabilities"


class Ranking(LinearModel):
    """Reads `TEXT` and `PROBABILITIES`, and drops all working columns before it.

    It is a linear model with a vocabulary and no weights, so `empty`, `too_long` and familiarity mean
    the same for every learner.
    """

    def _transform(self, frame: DataFrame) -> DataFrame:
        kept = [col(name) for name in frame.columns if not name.startswith("_sortyard_")]
        narrow = frame.select(
            *kept, TEXT, vector_to_array(col(PROBABILITIES), "float32").alias(PROBABILITIES)
        )
        return self._append(narrow, _ranked).drop(TEXT, PROBABILITIES)


def _ranked(score: Scorer, batch: pa.RecordBatch) -> Candidates:
    *_, texts, chances = batch.columns
    return rank(score(texts), chances.flatten().to_numpy().reshape(len(texts), -1))


def rank(found: Candidates, probabilities: np.ndarray) -> Candidates:
    """Put the likeliest classes in place of those of `found`, in the rows that can be scored."""
    logs = np.log(np.nan_to_num(probabilities) + 1e-12)
    logs = np.pad(logs, ((0, 0), (0, max(0, 3 - logs.shape[1]))), constant_values=NO_SCORE)
    best = np.argsort(-logs, axis=1, kind="stable")[:, :3]
    labels = np.where(best < probabilities.shape[1], best, -1).T
    return Candidates(
        np.where(found.labels[0] < 0, found.labels, labels).astype(np.int16),
        np.take_along_axis(logs, best, 1).T.astype(np.float32),
        found.familiarity,
    )
