"""What every representation gives: the working column `EMBEDDING`, of unit length or null."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from sortyard.runtime import workers

EMBEDDING = "_sortyard_embedding"
Vectors = Sequence[np.ndarray | None]


def unit_rows(matrix: np.ndarray) -> list[np.ndarray | None]:
    """The rows at unit length, and None for a row of zeros."""
    lengths = np.linalg.norm(matrix, axis=1)
    scaled = (matrix / np.where(lengths == 0, 1, lengths)[:, None]).astype(np.float32, copy=False)
    return [row if length else None for row, length in zip(scaled, lengths, strict=True)]


def vector_column(compute: Callable[..., Vectors], *inputs: Column | str) -> Column:
    """A column of vectors, computed by Arrow batch from lists of the inputs' values."""

    def batch(*columns: pd.Series) -> pd.Series:
        vectors = compute(*(column.tolist() for column in columns))
        workers.settle()
        return pd.Series(vectors, dtype=object)

    function: Any = F.pandas_udf(batch, "array<float>")  # type: ignore[call-overload]
    # Spark would otherwise compute it again for each filter on the result.
    return function.asNondeterministic()(*inputs)


def status() -> Column:
    """`ok`, or `empty` for a row that got no vector."""
    return F.when(F.col(EMBEDDING).isNull(), "empty").otherwise("ok")
