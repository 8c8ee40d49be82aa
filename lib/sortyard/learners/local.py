"""Fit any learner that has scikit-learn's interface on rows in memory."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn import config_context
from sklearn.dummy import DummyClassifier

from sortyard.learners.features import COUNTED, Features
from sortyard.learners.rows import Rows
from sortyard.learners.table import Learner, Shape
from sortyard.settings.learning import Method
from sortyard.tabular import balancing

SHARPNESS = 3  # turns an SVM's margins into something like log-probabilities
_TRUSTING: Any = {"assume_finite": True, "skip_parameter_validation": True}


@dataclass
class Fit:
    """Called on rows, it gives each class's probability, or the one estimate of a regression.

    The estimator numbers only the classes that were `present`. With no features it reads the text.
    """

    features: Features | None
    estimator: Any
    present: list[int]
    classes: int

    def __call__(self, rows: Rows) -> np.ndarray:
        with config_context(**_TRUSTING):
            matrix = self.features(rows) if self.features else rows.text
            if not self.classes:
                return self.estimator.predict(matrix).astype(float)[:, None]
            chances = np.zeros((len(rows), self.classes))
            chances[:, self.present] = _probabilities(self.estimator, matrix)
        return chances

    @property
    def chosen(self) -> dict[str, Any]:
        """What the fit settled for itself."""
        found = {
            "features": getattr(self.estimator, "n_features_in_", 0),
            "k": getattr(self.estimator, "k", 0),
        }
        return {name: int(value) for name, value in found.items() if value}


def fit_locally(learner: Learner, method: Method, rows: Rows, classes: int, features: Features | None) -> Fit:
    """`features` were learned from these rows. Balancing happens here, so it never sees a held-out row."""
    assert learner.local
    if method.balance == "undersample":
        rows = rows[balancing.undersample(rows.label)]
    present, labels = np.unique(rows.label, return_inverse=True) if classes else (np.array([]), rows.label)
    weights = rows.share
    if classes and features and (power := weighting(method)):
        weights = weights * balancing.class_weights(np.bincount(labels, weights), power)[labels]
    with config_context(**_TRUSTING), warnings.catch_warnings(action="ignore"):
        parts = features.parts(rows) if features else None
        matrix = features.matrix(*parts) if features and parts else rows.text
        shape = shape_of(matrix, len(present), features, method)
        estimator = DummyClassifier() if len(present) == 1 else learner.local(shape)
        if hasattr(estimator, "random_state"):
            estimator.random_state = method.seed
        if hasattr(estimator, "tune"):
            estimator.tune(matrix, labels, weights, rows.unit)
        if method.balance == "smote" and features and parts:
            *grown, labels = balancing.smote(
                *parts, labels, method.smote_percent, method.smote_neighbours, method.seed
            )
            matrix, weights = features.matrix(*grown), np.append(weights, np.ones(len(labels) - len(weights)))
        estimator.fit(matrix, labels, sample_weight=None if (weights == 1).all() else weights)
    return Fit(features, estimator, present.tolist(), classes)


def weighting(method: Method) -> float:
    """The power of the class weights. Macro F1 is best served by a middle way."""
    return {"weights": 1, "none": 0.5 * (method.metric == "macro_f1")}.get(method.balance, 0)


def shape_of(matrix: Any, classes: int, features: Features | None, method: Method) -> Shape:
    text = features.representation if features else ""
    counted = bool(features and text in COUNTED and not features.arrays["preparation"].size)
    return Shape(
        matrix.shape[0], matrix.shape[-1], classes, bool(text), counted, sparse.issparse(matrix), method
    )


def _probabilities(estimator: Any, matrix: Any) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(matrix)
    margins = estimator.decision_function(matrix).astype(float)
    return special.softmax(SHARPNESS * (margins if margins.ndim == 2 else np.c_[-margins, margins]), axis=1)
