"""From a table and a user's wishes to the examples and the learner to train."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import Any, NamedTuple

from pyspark.ml import Estimator, PipelineModel
from pyspark.sql import DataFrame

from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import SettingsError
from sortyard.learners.examples import Examples, Target
from sortyard.learners.material import Material
from sortyard.learners.table import CLASSES, LEARNERS, find_learner
from sortyard.learners.training import train
from sortyard.runtime.frames import compact
from sortyard.runtime.stages import Stage
from sortyard.settings.learning import Columns, Lesson, Task
from sortyard.tabular.inputs import Inputs
from sortyard.tabular.labels import find_task
from sortyard.tabular.roles import choose_inputs

_ABOUT_CLASSES = {"metric", "precision", "taxonomy", "ledger", "positive"}


class Problem(NamedTuple):
    """`learner` may still be `auto`. `left_out` gives the reason for each column that is no input."""

    inputs: Inputs
    left_out: dict[str, str]
    target: Target
    learner: str = "auto"


def find_target(
    frame: DataFrame, label: str, wishes: Columns, learners: list[str], typed: bool, text: bool
) -> Target:
    """The task is the one that the settings name or imply, or else the one that the label suggests."""
    tasks: list[set[Task]] = [{each.task for each in LEARNERS if each.name == name} for name in learners]
    implied = {task for each in tasks if len(each) == 1 for task in each}
    if wishes.task != "auto":
        return Target(label, wishes.task)
    if _ABOUT_CLASSES & wishes.model_fields_set:
        return Target(label, CLASSES)
    return Target(label, find_task(frame, label, typed, text, implied.pop() if len(implied) == 1 else None))


def pose(frame: DataFrame, lesson: Lesson, typed: bool = True, text_only: bool = False) -> Problem:
    """Choose the inputs and the task, and the learner too where that takes no trial."""
    inputs, left_out = choose_inputs(frame, lesson.label, lesson)
    target = find_target(frame, lesson.label, lesson, [lesson.learner], typed, bool(inputs.text))
    problem = Problem(inputs, left_out, target, lesson.learner)
    if lesson.learner == "auto" and _may_be_linear(problem, lesson) and (text_only or not inputs.cells):
        problem = problem._replace(learner="linear")
    reads_text = problem.learner != "auto" and find_learner(problem.learner, target.task).text_only
    if not (reads_text or text_only):
        return problem
    if lesson.features or lesson.categories:
        reader = "A ledger keeps" if text_only else f"{problem.learner} reads"
        raise SettingsError(f"{reader} text only.", "Name all the columns in --text, not in --features.")
    return _as_text(problem)


@contextmanager
def ready(frame: DataFrame, problem: Problem, lesson: Lesson) -> Iterator[tuple[Problem, Material]]:
    """The examples, and the problem with its learner settled."""
    with Examples.of(frame, problem.inputs, problem.target, lesson.seed) as examples:
        material = Material(examples)
        if problem.learner == "auto":
            from sortyard.learners.comparison.defaults import choose_learner

            problem = problem._replace(
                learner=choose_learner(material, lesson.method(), _may_be_linear(problem, lesson))
            )
        if not (problem.inputs.cells and find_learner(problem.learner, problem.target.task).text_only):
            yield problem, material
            return
    with ready(frame, _as_text(problem), lesson) as again:
        yield again


def _may_be_linear(problem: Problem, lesson: Lesson) -> bool:
    own_features = lesson.features or lesson.categories or "representation" in lesson.model_fields_set
    fits = lesson.select == "none" and lesson.balance in find_learner("linear").balances
    return bool(problem.inputs.text and problem.target.task == CLASSES and fits and not own_features)


def _as_text(problem: Problem) -> Problem:
    if not problem.inputs.text:
        raise SettingsError(
            f"{problem.learner} reads text, and there is none.", "Use logistic, or give --text."
        )
    left_out = dict.fromkeys(problem.inputs.cells, "not text, which is all that this learner reads")
    return problem._replace(inputs=Inputs(text=problem.inputs.text), left_out=problem.left_out | left_out)


class Supervised(Stage, Estimator):
    """Any learner as a Spark ML Estimator. `settings` are those of `train` that decide the fit.

    >>> model = Supervised(settings={"label": "code", "text": "title", "learner": "linear"}).fit(coded)
    """

    settings: dict[str, Any] = field(default_factory=dict)

    def _fit(self, frame: DataFrame) -> PipelineModel:
        lesson, frame = Lesson.gather(self.settings), compact(frame)
        with ready(frame, pose(frame, lesson), lesson) as (problem, material):
            return train(material, lesson.method(learner=problem.learner), lesson.precision, Taxonomy()).model
