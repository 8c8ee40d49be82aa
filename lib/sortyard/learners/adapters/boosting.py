"""XGBoost, in memory or across Spark's workers. Its trees are kept in XGBoost's own lasting format."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
import xgboost
from pyspark.sql import DataFrame


@dataclass
class Boosted:
    """With no classes it is a regression."""

    rounds: int
    depth: int
    classes: int
    random_state: int = 0
    n_features_in_: int = 0
    trees: bytes = field(default=b"", repr=False)

    @property
    def _options(self) -> dict[str, Any]:
        return {"max_depth": self.depth, "learning_rate": 0.1, "random_state": self.random_state}

    def fit(self, matrix: Any, labels: np.ndarray, sample_weight: np.ndarray | None) -> Self:
        kind = xgboost.XGBClassifier if self.classes else xgboost.XGBRegressor
        model = kind(n_estimators=self.rounds, n_jobs=1, **self._options)
        return self._keep(model.fit(matrix, labels, sample_weight=sample_weight).get_booster())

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
        return _booster(self.trees).inplace_predict(matrix)

    def predict_proba(self, matrix: Any) -> np.ndarray:
        chances = self.predict(matrix)
        return chances if chances.ndim == 2 else np.c_[1 - chances, chances]


@lru_cache(2)
def _booster(trees: bytes) -> xgboost.Booster:
    return xgboost.Booster({"nthread": 1}, model_file=bytearray(trees))
