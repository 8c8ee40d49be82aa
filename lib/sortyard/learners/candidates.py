"""What every classifier hands on: a text's three best classes, their scores, and its familiarity.

The scores are the learner's own until it is calibrated, and from then on probabilities times `DIGITS`.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import FloatType, ShortType, StructField, StructType

if TYPE_CHECKING:
    import pandas as pd

STATUSES = ("auto", "review", "empty", "too_long")
EMPTY, TOO_LONG = -1, -2  # in place of the best class
NO_SCORE = -1e4  # of the third class, where there are two
DIGITS = 10_000  # probabilities are cut to four decimals, which Parquet stores far faster

LABELS = [f"_sortyard_class{rank}" for rank in (1, 2, 3)]
SCORES = [f"_sortyard_score{rank}" for rank in (1, 2, 3)]
FAMILIARITY = "_sortyard_familiarity"
SCHEMA = StructType(
    [StructField(name, ShortType()) for name in LABELS]
    + [StructField(name, FloatType()) for name in (*SCORES, FAMILIARITY)]
)


def status(sure: Column) -> Column:
    """One of `STATUSES`."""
    best = F.col(LABELS[0])
    return (
        F.when(best == EMPTY, "empty")
        .when(best == TOO_LONG, "too_long")
        .when(sure, "auto")
        .otherwise("review")
    )


class Candidates(NamedTuple):
    """The columns of `SCHEMA` in NumPy: `labels` and `scores` have a row for each rank."""

    labels: np.ndarray
    scores: np.ndarray
    familiarity: np.ndarray

    @classmethod
    def blank(cls, rows: int) -> "Candidates":
        return cls(np.zeros((3, rows), np.int16), np.zeros((3, rows), np.float32), np.zeros(rows, np.float32))

    @classmethod
    def of(cls, frame: "pd.DataFrame") -> "Candidates":
        return cls(frame[LABELS].to_numpy().T, frame[SCORES].to_numpy().T, frame[FAMILIARITY].to_numpy())

    @classmethod
    def join(cls, parts: Iterable["Candidates"]) -> "Candidates":
        return cls(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))

    def to_arrow(self) -> list[pa.Array]:
        return [pa.array(column) for column in (*self.labels, *self.scores, self.familiarity)]
