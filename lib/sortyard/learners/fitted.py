"""What any learner's fit on a Spark frame gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

PROBABILITIES = "_sortyard_probabilities"
"""An array with a float for each class. A regression has one double there: its estimate."""


class Fitted(NamedTuple):
    """Stages that add `PROBABILITIES`, what the fit chose, and a network's figures for each epoch."""

    stages: list[Any]
    chosen: dict[str, Any]
    curves: Sequence[dict[str, float]] = ()
