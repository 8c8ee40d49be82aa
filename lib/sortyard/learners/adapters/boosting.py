"""XGBoost, in memory or across Spark's workers. Its trees are kept in XGBoost's own lasting format."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
import xgboost
from pyspark.sql import DataFrame
from scipy import sparse


@dataclass
class Boosted:
    """With no classes it is a regression. `used` leaves out words too rare for any tree to split on."""

    rounds: int
    depth: int
    classes: int
    random_state: int = 0
    n_features_in_: int = 0
    used: np.ndarray | None = None
    trees: bytes = field(default=b"", repr=False)

    @property
    def _options(self) -> dict[str, Any]:
        return {"max_depth": self.depth, "learning_rate": 0.1, "random_state": self.random_state}

    def fit(self, matrix: Any, labels: np.ndarray, sample_weight: np.ndarray | None) -> Self:
        kind = xgboost.XGBClassifier if self.classes else xgboost.XGBRegressor
        model, width = kind(n_estimators=self.rounds, n_jobs=1, **self._options), matrix.shape[1]
        if self.classes and sparse.issparse(matrix):
            # A leaf needs a curvature of 1, and a row has at most 1/4, or 1/2 among more than two classes.
            rows = (matrix != 0).T @ (np.ones(len(labels)) if sample_weight is None else sample_weight)
            self.used = np.flatnonzero(rows >= min(rows.max(), 4 if self.classes == 2 else 2))
        self._keep(model.fit(self._used(matrix), labels, sample_weight=sample_weight).get_booster())
        self.n_features_in_ = width
        return self

    def _used(self, matrix: Any) -> Any:
        return matrix if self.used is None else matrix[:, self.used]

    def fit_frame(self, frame: DataFrame, features: str, is_sparse: bool) -> Self:
        """As in memory, a zero of a sparse matrix is a missing value."""
        from xgboost.spark import SparkXGBClassifier, SparkXGBRegressor

        kind: Any = SparkXGBClassifier if self.classes else SparkXGBRegressor
        zeros = {"enable_sparse_data_optim": True, "missing": 0.0} if is_sparse else {}
        workers = min(frame.rdd.getNumPartitions(), frame.sparkSession.sparkContext.defaultParallelism)
        columns = {"features_col": features, "weight_col": "share", "num_workers": workers}
        return self._keep(
            kind(n_estimators=self.rounds, **columns, **zeros, **self._options).fit(frame).get_booster()
        )

    def _keep(self, booster: xgboost.Booster) -> Self:
        self.trees, self.n_features_in_ = bytes(booster.save_raw("ubj")), booster.num_features()
        return self

    def predict(self, matrix: Any) -> np.ndarray:
        return _booster(self.trees).inplace_predict(self._used(matrix))

    def predict_proba(self, matrix: Any) -> np.ndarray:
        chances = self.predict(matrix)
        return chances if chances.ndim == 2 else np.c_[1 - chances, chances]


@lru_cache(2)
def _booster(trees: bytes) -> xgboost.Booster:
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(trees))
