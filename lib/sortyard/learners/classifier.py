"""What all classifiers share: the examples, calibration, and the threshold that keeps the promise."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyspark.ml import Estimator, PipelineModel, Transformer
from pyspark.sql import DataFrame

from sortyard.learners import calibration
from sortyard.learners.candidates import Candidates
from sortyard.learners.decision import DIGITS, Decision
from sortyard.learners.examples import Examples
from sortyard.runtime.columns import find_columns
from sortyard.runtime.stages import Stage


class Learned(NamedTuple):
    """Stages that add the candidates' columns, and out-of-fold candidates for `Examples.sample`."""

    stages: list[Transformer]
    held_out: Candidates
    chosen: dict[str, Any]


@dataclass(frozen=True)
class Training:
    """A fitted model and the evidence on it.

    `held_out` has `text`, `truth`, `prediction`, `confidence`, `familiar`, `status` and `weight`.
    """

    model: PipelineModel
    decision: Decision
    examples: Examples
    held_out: pd.DataFrame
    chosen: dict[str, Any]


class Classifier(Stage, Estimator):
    """Fits a `PipelineModel` that adds `Decision.results`. A learner implements `_learn`."""

    inputs: list[str] = field(default_factory=list)
    label: str = "label"
    metric: str = "accuracy"
    precision: float = 0.95
    seed: int = 0

    @abstractmethod
    def _learn(self, examples: Examples) -> Learned: ...

    def _fit(self, frame: DataFrame) -> PipelineModel:
        return self.train(frame).model

    def train(self, frame: DataFrame) -> Training:
        examples = Examples.of(frame, self.inputs, self.label, self.seed)
        try:
            stages, found, chosen = self._learn(examples)
        finally:
            examples.cached.unpersist()
        sample, priors = examples.sample, calibration.log_priors(examples.sizes)
        truth, shares = sample.label.to_numpy(), sample.share.to_numpy()
        terms = calibration.calibrate(found, truth, shares, priors, reweighted=self.metric == "macro_f1")
        confidence = np.floor(calibration.probabilities(terms, found, priors)[0] * DIGITS) / DIGITS
        least_familiarity = calibration.least_familiarity(found.familiarity)
        familiar, right = found.familiarity >= least_familiarity, found.labels[0] == truth
        threshold = calibration.threshold(confidence * familiar, right, shares, self.precision)
        (label,) = find_columns(frame, [self.label])
        decision = Decision(
            label=label,
            label_type=dict(frame.dtypes)[label],
            classes=examples.classes,
            sizes=examples.sizes,
            terms=terms,
            precision=self.precision,
            threshold=threshold,
            least_familiarity=least_familiarity,
        )
        names = np.array(examples.classes, object)
        held_out = pd.DataFrame(
            {
                "text": sample.text,
                "truth": names[truth],
                "prediction": names[found.labels[0]],
                "confidence": confidence,
                "familiar": familiar,
                "status": np.where(familiar & (confidence >= (threshold or np.inf)), "auto", "review"),
                "weight": shares,
            }
        )
        return Training(PipelineModel([*stages, decision]), decision, examples, held_out, chosen)
