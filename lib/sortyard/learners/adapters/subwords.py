"""The linear learner as `compare` tries it: at its usual penalty, with a score for every class."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sortyard.learners.fitted import Fitted
from sortyard.learners.linear.fitting import Problem, fit_across_workers, usual_penalty
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.local import Fit
from sortyard.learners.predictor import Predictor
from sortyard.runtime.stages import Arrays
from sortyard.settings.learning import Method
from sortyard.text.inputs import TEXT


@dataclass
class SubwordSvm:
    """Reads texts, where other estimators read a matrix."""

    method: Method | None
    classes: int
    arrays: Arrays = field(default_factory=dict)

    def fit(self, texts: np.ndarray, labels: np.ndarray, sample_weight: np.ndarray | None) -> Self:
        assert self.method
        shares = np.ones(len(texts)) if sample_weight is None else sample_weight
        rows = pa.table({"text": texts, "label": labels, "share": shares}).filter(texts != "")
        self.arrays = Problem(rows, self.classes).fit(usual_penalty(self.method), threads=1)
        return self

    def decision_function(self, texts: np.ndarray) -> np.ndarray:
        return Scorer(self.arrays, self.classes).every_class(pa.array(texts, pa.string()))


def fit_subwords(_: str, method: Method, rows: DataFrame, __: DataFrame, classes: int) -> Fitted:
    arrays = fit_across_workers(rows.withColumnRenamed(TEXT, "text"), classes, usual_penalty(method))
    fit = Fit(None, SubwordSvm(None, classes, arrays), list(range(classes)), classes)
    return Fitted([Predictor.of(fit)], {})
