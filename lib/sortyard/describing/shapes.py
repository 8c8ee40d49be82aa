"""Histograms, box plots and correlations, from a sample that does not depend on the table's partitions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from sortyard.describing.plan import Plan
from sortyard.tabular.preparation import Preparation

SAMPLE_ROWS = 25_000
MOST_MEASURED, MOST_TEXTS, MOST_MAPPED = 200, 12, 25
_BINS, _DOTS, _PAIRS = 30, 60, 10


class Box(NamedTuple):
    """Quartiles, whiskers to the last values within 1.5 boxes of them, and some of the values beyond."""

    low: float
    first: float
    median: float
    third: float
    high: float
    dots: list[float]

    @classmethod
    def of(cls, values: np.ndarray) -> "Box":
        first, median, third = np.percentile(values, [25, 50, 75])
        inside = (values >= first - 1.5 * (third - first)) & (values <= third + 1.5 * (third - first))
        beyond = np.unique(values[~inside])
        dots = beyond[np.linspace(0, len(beyond) - 1, min(len(beyond), _DOTS)).astype(int)]
        return cls(values[inside].min(), first, median, third, values[inside].max(), dots.tolist())


@dataclass(frozen=True)
class Shape:
    """How a column's values, or its texts' lengths, are spread. A label or a length has no `after`."""

    name: str
    counts: np.ndarray
    edges: np.ndarray
    before: Box
    after: Box | None = None
    outlier_share: float = 0

    @classmethod
    def of(cls, name: str, column: np.ndarray, prepare: bool) -> "Shape":
        values = column[~np.isnan(column)]
        counts, edges = np.histogram(values, _edges(values))
        if not prepare:
            return cls(name, counts, edges, Box.of(values))
        preparation = Preparation.of(column[:, None])
        after = preparation(column[:, None])[:, 0] * preparation.deviation + preparation.mean
        share = float(preparation.outliers(column[:, None])[0] / len(values))
        return cls(name, counts, edges, Box.of(values), Box.of(after), share)


@dataclass(frozen=True)
class Shapes:
    sampled: int
    numbers: list[Shape]
    lengths: list[Shape]
    correlations: pd.DataFrame
    """Pearson's, over the rows that have both values; a label comes first."""

    @classmethod
    def of(cls, rows: DataFrame, plan: Plan, classes: list[str], seed: int) -> "Shapes":
        names, texts = plan.measured.inputs[:MOST_MEASURED], plan.named("text")[:MOST_TEXTS]
        values = [F.length(F.col("cells")[at]) for at in plan.places("text")[:MOST_TEXTS]]
        if two_classes := len(classes) == 2 and bool(names):
            values.append((F.col("class") == classes[1]).cast("int"))
        if not names and not texts:
            return cls(0, [], [], pd.DataFrame())
        matrix = _sample(rows.select(F.concat(F.slice("numbers", 1, len(names)), F.array(*values))), seed)
        filled = [
            (name, column) for name, column in zip(names + texts, matrix.T, strict=False) if _has(column)
        ]
        shapes = [Shape.of(name, column, plan.roles[name] in ("number", "date")) for name, column in filled]
        table = pd.DataFrame(matrix[:, : len(names)], columns=names)
        if two_classes:
            table.insert(0, f"{plan.label} = {classes[1]}", matrix[:, -1], allow_duplicates=True)
        numbers, lengths = ([s for s in shapes if s.name in kind] for kind in (names, texts))
        return cls(len(matrix), numbers, lengths, table.loc[:, table.nunique() > 1].corr(min_periods=3))

    def strongest_pairs(self) -> list[dict[str, Any]]:
        names, values = list(self.correlations), self.correlations.to_numpy()
        pairs = [(a, b) for a, b in zip(*np.triu_indices(len(names), 1), strict=True) if _has(values[a, b])]
        pairs.sort(key=lambda pair: -abs(values[pair]))
        return [{"columns": [names[a], names[b]], "r": float(values[a, b])} for a, b in pairs[:_PAIRS]]

    def mapped(self) -> pd.DataFrame:
        """The first column, and those that correlate most strongly with any other, in the table's order."""
        strength = np.nan_to_num(np.abs(self.correlations.to_numpy()) - np.eye(len(self.correlations)))
        order = [0, *1 + np.argsort(-strength[1:].max(axis=1, initial=0), kind="stable")]
        chosen = sorted(order[:MOST_MAPPED]) if len(order) > 1 else []
        return self.correlations.iloc[chosen, chosen]


def _sample(arrays: DataFrame, seed: int) -> np.ndarray:
    """Copies of a row are numbered, so that each has its own chance."""
    hashed = arrays.toDF("values").withColumn("key", F.xxhash64(F.to_json("values")))
    copy = F.row_number().over(Window.partitionBy("key").orderBy("key"))
    drawn = hashed.select("values", F.xxhash64(F.lit(seed), "key", copy).alias("lot"))
    found = drawn.orderBy("lot").limit(SAMPLE_ROWS).toPandas()
    return np.stack(list(found["values"])).astype(float).clip(-1e150, 1e150)


def _has(values: np.ndarray) -> bool:
    return not np.isnan(values).all()


def _edges(values: np.ndarray) -> np.ndarray:
    """Bins of whole numbers each hold equally many of them."""
    least, span = values.min(), np.ptp(values)
    if (values % 1 == 0).all() and np.abs(values).max() < 2**52:
        step = np.ceil((span + 1) / _BINS)
        return least - 0.5 + step * np.arange(np.ceil((span + 1) / step) + 1)
    return np.linspace(least, values.max() if span else least + max(1, abs(least)), _BINS + 1)
