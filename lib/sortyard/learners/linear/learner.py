"""Tune and fit the linear learner."""

import numpy as np
import pyarrow as pa

from sortyard.learners.examples import Examples
from sortyard.learners.fitted import Learned
from sortyard.learners.linear.fitting import Problem, fit_across_workers, tune
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.model import LinearModel
from sortyard.settings.learning import Method


def learn_linear(examples: Examples, method: Method) -> Learned:
    """Small data is fitted on the driver's cores; large data on the workers, each with some classes."""
    classes, size, sample = len(examples.classes), examples.size_in_bytes, examples.sample
    penalty, held_out = tune(sample, classes, method)
    if examples.is_small:
        arrays = Problem(sample, classes).fit(penalty)
    else:
        ((rest, _),) = examples.splits(examples.frame)
        held_out = Scorer(fit_across_workers(rest, classes, penalty, size), classes)(pa.array(sample.text))
        arrays = fit_across_workers(examples.frame, classes, penalty, size)
    model = LinearModel(inputs=examples.inputs.text, classes=classes, arrays=arrays)
    return Learned([model], sample, held_out, np.empty(0), penalty._asdict())
