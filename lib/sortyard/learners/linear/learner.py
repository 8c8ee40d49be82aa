"""The linear learner as a Spark ML Estimator."""

import pyarrow as pa

from sortyard.learners.classifier import Classifier, Learned
from sortyard.learners.examples import Examples
from sortyard.learners.linear.fitting import Problem, fit_across_workers, tune
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.model import LinearModel


class LinearClassifier(Classifier):
    """Small data is fitted on the driver's cores; large data on the workers, each with some classes.

    >>> model = LinearClassifier(inputs=["title"], label="code").fit(coded)
    """

    def _learn(self, examples: Examples) -> Learned:
        classes, size = len(examples.classes), examples.size_in_bytes
        penalty, held_out = tune(examples.sample, classes, self.metric)
        if examples.is_small:
            arrays = Problem(examples.sample, classes).fit(penalty)
        else:
            ((rest, _),) = examples.splits(examples.frame)
            held_out = Scorer(fit_across_workers(rest, classes, penalty, size), classes)(
                pa.array(examples.sample.text)
            )
            arrays = fit_across_workers(examples.frame, classes, penalty, size)
        model = LinearModel(inputs=self.inputs, classes=classes, arrays=arrays)
        return Learned([model], held_out, penalty._asdict())
