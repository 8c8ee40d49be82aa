"""The last stage of a clustering model: lasting ids, outlier scores, and what the next run starts from."""

from dataclasses import field
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.geometry import centres_of, unit
from sortyard.clustering.models import by_batch
from sortyard.runtime.columns import with_results
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.vectors import EMBEDDING, status

INDEX = "_sortyard_cluster"
_SHARES = np.linspace(0, 0.999, 334)
_ROUNDING = 1e-4


class Topics(Stage, Transformer):
    """Replace the working columns by `cluster`, `outlier_score` and `status`.

    `arrays` holds each cluster's direction; the quantiles of the documents' distances from theirs; and the
    hashes of the sampled texts, in this run (`keys`) and in the last that changed the topics (`basis`).
    """

    results: ClassVar[tuple[str, ...]] = ("cluster", "outlier_score", "status")
    statuses: ClassVar[tuple[str, ...]] = ("ok", "empty")

    ids: list[int] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    history: list[dict[str, Any]] = field(default_factory=list)
    recipe: dict[str, Any] = field(default_factory=dict)
    space: str = ""
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vectors = F.col(EMBEDDING)
        scores = partial(outlier_scores, self.arrays)
        results = (
            F.when(vectors.isNotNull(), F.lit(self.ids)[F.col(INDEX)]),
            by_batch(scores, "double", vectors, F.col(INDEX)),
            status(),
        )
        working = [name for name in dataset.columns if name.startswith("_sortyard_")]
        return with_results(dataset, dict(zip(self.results, results, strict=True)), drop=working)


def yardsticks(points: np.ndarray, labels: np.ndarray) -> Arrays:
    """What outlier scores are measured against."""
    directions = unit(centres_of(points, labels))
    quantiles = np.quantile(_distances(directions, points, labels), _SHARES)
    return {"directions": directions, "quantiles": quantiles + _ROUNDING * (1 + _SHARES)}


def _distances(directions: np.ndarray, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return 1 - np.einsum("ij,ij->i", points, directions[labels.astype(int)])


def outlier_scores(arrays: Arrays, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The share of fitted documents that lie closer to their topic than these do to theirs."""
    distances = _distances(arrays["directions"], points, labels)
    return np.interp(distances, [*arrays["quantiles"], 2], [*_SHARES, 1])
