"""What one fit made of its test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sortyard.learners.rows import Rows
from sortyard.metrics.classes import class_measures, confusion
from sortyard.metrics.curves import Curves, curves
from sortyard.metrics.quantities import measure_quantities

_BY_ROW = ("truth", "prediction", "weights", "units", "outputs")


@dataclass(frozen=True)
class Outcome:
    """`outputs` are all the probabilities, which are let go once the rows are measured."""

    truth: np.ndarray
    prediction: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    outputs: np.ndarray
    seconds: float = 0.0
    chosen: dict[str, Any] = field(default_factory=dict)
    epochs: Sequence[dict[str, float]] = ()
    measures: dict[str, Any] = field(default_factory=dict)
    curves: Curves | None = None

    @classmethod
    def of(cls, rows: Rows, outputs: np.ndarray, classes: int, **more: Any) -> "Outcome":
        if not len(rows) or not np.isfinite(outputs).all():
            raise ValueError("It gave no finite answers.")
        prediction = outputs.argmax(axis=1) if classes else outputs[:, 0]
        return cls(rows.label, prediction, rows.share, rows.unit, outputs, **more)

    @classmethod
    def join(cls, parts: Sequence["Outcome"]) -> "Outcome":
        joined: dict[str, Any] = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _BY_ROW}
        return replace(parts[0], **joined)

    def measured(self, classes: int, positive: int | None) -> "Outcome":
        found = None
        if classes:
            measures: dict[str, Any] = class_measures(
                confusion(self.truth, self.prediction, self.weights, classes), positive
            )
            found = curves(self.truth, self.outputs, self.weights, positive)
            measures |= {name: getattr(found, name, np.nan) for name in ("roc_auc", "pr_auc")}
        else:
            measures = measure_quantities(
                self.truth, self.prediction, self.weights, self.chosen.get("features", 0)
            )
        return replace(self, outputs=np.empty(0), measures=measures, curves=found)
