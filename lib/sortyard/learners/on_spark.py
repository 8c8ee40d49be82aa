"""Fit any learner on a Spark frame: by its own means, distributed, or within a limit on the driver."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name

import numpy as np
from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.learners.examples import Examples, lowest, uniform
from sortyard.learners.features import Features, deciding
from sortyard.learners.fitted import PROBABILITIES, Fitted
from sortyard.learners.local import fit_locally, shape_of, weighting
from sortyard.learners.predictor import Predictor
from sortyard.learners.rows import Rows
from sortyard.learners.table import Learner
from sortyard.runtime.columns import constant
from sortyard.settings.learning import Method
from sortyard.tabular.balancing import class_weights, undersampled_size
from sortyard.tabular.inputs import CATEGORIES, NUMBERS
from sortyard.text.inputs import TEXT

MOST_ROWS, MOST_BYTES = 500_000, 100_000_000


@dataclass
class Lot:
    """Training rows in one form, and what the learners of that form share. Only a network reads `watched`."""

    examples: Examples
    frame: DataFrame
    watched: DataFrame
    _features: dict[object, tuple[Features, float]] = field(default_factory=dict, init=False)

    @cached_property
    def sample(self) -> Rows:
        """At most about as many of the rows as the examples' `sample` has, in their order."""
        return Rows.of(lowest(self.examples.capped(thinned(self.frame, self.examples.sampled_share))))

    def features(self, method: Method) -> Features:
        if deciding(method) not in self._features:
            rows, started = self.sample, time.perf_counter()
            features = Features.of(rows, method, len(self.examples.classes), bool(self.examples.inputs.text))
            self._features[deciding(method)] = features, time.perf_counter() - started
        return self._features[deciding(method)][0]

    def seconds_saved(self, method: Method) -> float:
        """How long the method's features took, if an earlier fit has learned them."""
        return self._features.get(deciding(method), (None, 0.0))[1]


def fit_on_spark(learner: Learner, method: Method, lot: Lot) -> Fitted:
    examples, frame = lot.examples, lot.frame
    classes, has_text = len(examples.classes), bool(examples.inputs.text)
    if learner.own_fit:
        power = weighting(method) if not learner.watches else float(method.balance == "weights")
        rows = frame if learner.local else _balanced(frame, method, classes, power)[0]
        worded = F.col(TEXT) != ""
        return resolve_name(learner.own_fit)(
            learner.name, method, rows.where(worded), lot.watched.where(worded), classes
        )
    if not learner.distributed or method.balance == "smote":
        if examples.size > MOST_ROWS or examples.size_in_bytes > MOST_BYTES:
            raise InputError(
                f"{'SMOTE' if learner.distributed else learner.name} runs on one machine, on up to "
                f"{MOST_ROWS:,} rows and {MOST_BYTES // 10**6} million cells or bytes of text.",
                "Use a sample, or a distributed learner such as xgboost, with --balance weights.",
            )
        whole = Rows.of(lowest(frame))
        fit = fit_locally(learner, method, whole, classes, Features.of(whole, method, classes, has_text))
        return Fitted([Predictor.of(fit)], fit.chosen)
    from sortyard.learners.adapters.distributed import fit_distributed

    sample, features = lot.sample, lot.features(method)
    frame, present = _balanced(frame, method, classes, weighting(method)) if classes else (frame, [])
    shape = shape_of(features(sample[:1]), len(present), features, method)._replace(rows=int(examples.size))
    estimator = learner.distributed(shape)
    if (
        weighting(method)
        and classes
        and not hasattr(estimator, "fit_frame")
        and not estimator.hasParam("weightCol")
    ):
        raise InputError(f"MLlib's {learner.name} takes no class weights.", "Add --balance undersample.")
    return fit_distributed(estimator, shape, features, frame, present, classes)


def thinned(frame: DataFrame, share: float) -> DataFrame:
    """A share of the rows, chosen apart from the folds."""
    return frame.where(uniform("draw") < share)


def predict(fitted: Fitted, frame: DataFrame) -> tuple[Rows, np.ndarray]:
    """Collect a bounded frame of examples in their order, with the fit's outputs."""
    read = (TEXT, NUMBERS, CATEGORIES, "label", "share", "draw", "row", "key", "group")
    kept = [name for name in read if name in frame.columns]
    table = lowest(PipelineModel(fitted.stages).transform(frame).select(*kept, PROBABILITIES))
    return Rows.of(table), np.array(table[PROBABILITIES].tolist(), float)


def _balanced(frame: DataFrame, method: Method, classes: int, power: float) -> tuple[DataFrame, list[int]]:
    """The training rows with class weights in `share`, or undersampled; and the classes among them."""
    found = {row[0]: row[1] for row in frame.groupBy("label").agg(F.round(F.sum("share"), 6)).collect()}
    sizes = np.array([found.get(label, 0.0) for label in range(classes)])

    def by_class(values: np.ndarray) -> F.Column:
        return F.get(constant(list(map(str, values))).cast("array<double>"), "label")

    if method.balance == "undersample":
        kept = by_class(undersampled_size(sizes) / np.maximum(sizes, 1))
        frame = frame.where(uniform("row") < kept)
    if power:
        frame = frame.withColumn("share", F.col("share") * by_class(class_weights(sizes, power)))
    return frame, sorted(found)
