"""What any learner's fit gives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sortyard.learners.candidates import Candidates

PROBABILITIES = "_sortyard_probabilities"
"""An array with a float for each class. A regression has one double there: its estimate."""


class Fitted(NamedTuple):
    """Stages that add `PROBABILITIES`, what the fit chose, and a network's figures for each epoch."""

    stages: list[Any]
    chosen: dict[str, Any]
    curves: Sequence[dict[str, float]] = ()


class Learned(NamedTuple):
    """Stages that add the candidates' columns; and for `sample`, what fits that did not see it found.

    The last stage has `arrays`, which then take the calibration. Only a regression has `estimates`.
    """

    stages: list[Any]
    sample: pd.DataFrame
    found: Candidates
    estimates: np.ndarray
    chosen: dict[str, Any]
    curves: Sequence[dict[str, float]] = ()
