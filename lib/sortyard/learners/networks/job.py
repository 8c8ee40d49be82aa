"""What the driver tells a training process, and what it gets back."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

INPUT, WATCHED = "_sortyard_input", "_sortyard_watched"
ROWS_PER_STEP = (32, 512)
STEPS_PER_EPOCH = 1000


class Schedule(NamedTuple):
    """`epochs` is stretched up to fivefold to reach `steps`. Training stops after `patience` bad ones."""

    rate: float
    epochs: int
    steps: int
    patience: int


SCHEDULES = {
    "cnn": Schedule(rate=2e-3, epochs=4, steps=800, patience=3),
    "lstm": Schedule(rate=2e-3, epochs=4, steps=800, patience=3),
    "frozen-encoder": Schedule(rate=3e-2, epochs=15, steps=1500, patience=5),
    "tuned-encoder": Schedule(rate=1e-3, epochs=2, steps=300, patience=2),
}


@dataclass(frozen=True)
class Job:
    """`shape` holds the arguments of the kind's layers, and `start` the weights that do not start at random.

    `sizes` is each class's summed share among the `rows` to learn from.
    """

    kind: str
    shape: dict[str, Any]
    sizes: list[float]
    rows: int
    start: dict[str, np.ndarray] = field(default_factory=dict)
    most_epochs: int | None = None
    favour_small_classes: bool = False
    seed: int = 0
    quiet: bool = False

    @property
    def schedule(self) -> Schedule:
        return SCHEDULES[self.kind]

    @property
    def is_heavy(self) -> bool:
        """Whether nearly all the time goes into large matrix products."""
        return self.kind == "tuned-encoder"

    @property
    def batch(self) -> int:
        """The rows of one step, in all processes together."""
        return int(np.clip(self.rows // STEPS_PER_EPOCH, *ROWS_PER_STEP))

    @property
    def steps(self) -> int:
        return math.ceil(self.rows / self.batch)

    @property
    def epochs(self) -> int:
        usual, needed = self.schedule.epochs, math.ceil(self.schedule.steps / self.steps)
        return self.most_epochs or int(np.clip(needed, usual, 5 * usual))


class Outcome(NamedTuple):
    """The best epoch's weights, with None for those that training leaves as they start."""

    weights: dict[str, np.ndarray | None]
    chosen: dict[str, Any]
    curves: list[dict[str, Any]]
