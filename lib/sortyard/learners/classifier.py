"""What all classifiers share: the examples, calibration, and the threshold that keeps the promise."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyspark.ml import Estimator, PipelineModel
from pyspark.sql import DataFrame

from sortyard.coding.taxonomy import Taxonomy
from sortyard.learners import calibrating
from sortyard.learners.candidates import Candidates
from sortyard.learners.decision import Decision
from sortyard.learners.examples import Examples
from sortyard.runtime.stages import Stage

SUSPECT_CONFIDENCE = 0.8


class Learned(NamedTuple):
    """Stages that add the candidates' columns, and out-of-fold candidates for `Examples.sample`.

    The last stage is a `LinearModel`, which is then given the calibration.
    """

    stages: list[Any]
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

    def suspects(self, most: int = 100) -> list[dict[str, Any]]:
        """The texts whose label a fit without them most firmly contradicts, if the label is no rarity."""
        rows, sizes = self.held_out, dict(zip(self.examples.classes, self.examples.sizes, strict=True))
        wrong = rows[(rows.truth != rows.prediction) & (rows.truth.map(sizes) > 2) & rows.familiar]
        firm = wrong[wrong.confidence >= SUSPECT_CONFIDENCE].nlargest(most, "confidence")
        firm = firm.assign(text=firm.text.str[:300], label=firm.truth, suggested=firm.prediction)
        return firm[["text", "label", "suggested", "confidence"]].to_dict("records")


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
        with Examples.of(frame, self.inputs, self.label, self.seed) as examples:
            return self.train(examples, Taxonomy()).model

    def train(self, examples: Examples, taxonomy: Taxonomy) -> Training:
        """Fit, then set the thresholds on predictions for texts that the fit did not see."""
        stages, found, chosen = self._learn(examples)
        sample = examples.sample
        truth, shares = sample.label.to_numpy(), sample.share.to_numpy()
        calibration, chances = calibrating.calibrate(found, sample, examples.sizes, self.metric == "macro_f1")
        stages[-1].arrays |= calibration._asdict()
        least_familiarity = calibrating.least_familiarity(found.familiarity)
        familiar, right = found.familiarity >= least_familiarity, found.labels[0] == truth
        threshold = calibrating.threshold(chances[0] * familiar, right, shares, self.precision)
        auto = familiar & (chances[0] >= (threshold or np.inf))
        parents = np.array([taxonomy.parents.get(name, "") for name in examples.classes])
        siblings = (parents[found.labels] == parents[found.labels[0]]) & (parents[found.labels] != "")
        together = (chances * siblings).sum(axis=0) * (familiar & ~auto)
        same_parent = parents[truth] == parents[found.labels[0]]
        decision = Decision(
            label=examples.label,
            label_type=examples.label_type,
            classes=examples.classes,
            precision=self.precision,
            threshold=threshold,
            least_familiarity=least_familiarity,
            titles=taxonomy.titles,
            parents=taxonomy.parents,
            parent_threshold=calibrating.threshold(together, same_parent, shares, self.precision),
        )
        names = np.array(examples.classes, object)
        held_out = pd.DataFrame(
            {
                "text": sample.text,
                "truth": names[truth],
                "prediction": names[found.labels[0]],
                "confidence": chances[0],
                "familiar": familiar,
                "status": np.where(auto, "auto", "review"),
                "weight": shares,
            }
        )
        return Training(PipelineModel([*stages, decision]), decision, examples, held_out, chosen)
