"""The bounded part of a table that is clustered in memory."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.clustering.smoothing import Neighbourhood
from sortyard.clustering.ward import ward_tree
from sortyard.errors import InputError

KEY = "_sortyard_key"
_ROWS = 20_000
_ROWS_PER_CLUSTER = 20
_CELLS = 40_000_000


def lowest_keys(frame: DataFrame, count: int) -> DataFrame:
    """The rows that have one of the `count` lowest values of `KEY`, a hash.

    Partitioning does not change the choice, and most of it survives when rows are added.
    """
    highest = frame.select(KEY).distinct().orderBy(KEY).limit(count).agg(F.max(KEY)).collect()[0][0]
    return frame.where(F.col(KEY) <= F.lit(highest))


def _least_of_each_key(frame: DataFrame, order: list[str]) -> DataFrame:
    return frame.groupBy(KEY).agg(F.min(F.struct(*order)).alias("row")).select(KEY, "row.*")


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct vectors, with a row of other columns for each. It is `whole` if the table has no others."""

    points: np.ndarray
    rows: pd.DataFrame
    whole: bool = True

    @classmethod
    def draw(cls, frame: DataFrame, features: str, k: int = 1, size: int | None = None) -> Self:
        """Sample a table that has `KEY`, leaving out null vectors. Of rows with one key, the least stays."""
        frame = frame.where(F.col(features).isNotNull())
        least_size = size or _ROWS_PER_CLUSTER * k
        lowest = frame.select(KEY, F.size(features).alias("width")).orderBy(KEY)
        lowest_rows = lowest.limit(2 * max(_ROWS, least_size)).toPandas()
        if lowest_rows.empty:
            raise InputError("There is nothing to cluster: every text is empty.", "Check --text.")
        size = size or max(min(_ROWS, _CELLS // int(lowest_rows["width"].max())), least_size)
        others = [name for name in frame.columns if name not in (KEY, features)]
        keys = np.unique(lowest_rows[KEY].nsmallest(2 * size))
        if len(keys) > size or len(lowest_rows) < 2 * size:  # with so few repeats, nothing need be shuffled
            chosen = frame.where(F.col(KEY) <= int(keys[:size][-1]))
        else:
            chosen = _least_of_each_key(lowest_keys(frame, size), [*others, features])
        rows = chosen.toPandas().sort_values([KEY, *others], na_position="first").drop_duplicates(KEY)
        vectors = rows.pop(features)
        fresh = ~vectors.map(np.ndarray.tobytes).duplicated()
        points = np.stack(vectors[fresh].tolist())
        if not np.isfinite(points).all():
            raise InputError(f"Some vectors in {features!r} hold nulls or NaN.", "Leave those rows out.")
        return cls(points, rows[fresh].reset_index(drop=True), len(rows) < size)

    def __len__(self) -> int:
        return len(self.points)

    def check(self, k: int) -> None:
        """Refuse more clusters than there are different things to put in them."""
        if k > len(self):
            raise InputError(
                f"k is {k:,}, but the number of distinct texts is {len(self):,}"
                " (texts with the same vector count once).",
                "Lower --k, or leave it out.",
            )

    def part(self, rows: np.ndarray) -> "Sample":
        return Sample(self.points[rows], self.rows.iloc[rows].reset_index(drop=True))

    def frame(self, features: str) -> DataFrame:
        """The vectors as a table, in order."""
        vectors = pd.DataFrame({features: list(self.points)})
        return SparkSession.active().createDataFrame(vectors, f"`{features}` array<float>")

    @cached_property
    def neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.points)

    @cached_property
    def tree(self) -> np.ndarray:
        return ward_tree(self.points)
