"""What comes to the driver of a large table, where a few records fill most of it."""

import pandas as pd
import pytest

from made_up_tables import table
from sortyard.learners import examples as module
from sortyard.learners import on_spark
from sortyard.learners.comparison import trials
from sortyard.learners.examples import Examples, Target
from sortyard.learners.features import Features
from sortyard.learners.learning import learn
from sortyard.learners.material import Material
from sortyard.learners.protocols import plan
from sortyard.learners.table import find_learner
from sortyard.settings.learning import Method, Splitting
from sortyard.tabular.inputs import Inputs

SINGLE, COPIED, CAP = 600, 30, 3
METHODS = [Method(learner=name, prepare="none") for name in ("naive-bayes", "decision-tree")]


@pytest.fixture(scope="module")
def examples(spark):
    rows = table(SINGLE)[["the.size", "price", "grade"]]
    frame = spark.createDataFrame(pd.concat([rows, *[rows[:COPIED]] * 300]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "SMALL_ROWS", 200)
        patch.setattr(module, "MOST_OF_A_KEY", CAP)
        with Examples.of(frame, Inputs(numbers=["the.size", "price"]), Target("grade"), 0) as found:
            yield found


@pytest.fixture
def collected(monkeypatch):
    """The most rows of one key in each frame that a fit or a test collects."""
    found = []

    def lowest(frame):
        rows = module.lowest(frame)
        found.append(rows.key.value_counts().max())
        return rows

    monkeypatch.setattr(on_spark, "lowest", lowest)
    return found


def test_copies_neither_swell_a_sample_nor_crowd_out_the_other_rows(examples):
    assert examples.size == SINGLE + 300 * COPIED
    for sample in (examples.sample, examples.part(100).sample):
        assert sample.key.value_counts().max() == CAP
        assert len(sample) == pytest.approx(100, abs=30)


def test_held_out_predictions_belong_to_the_samples_rows(examples, collected):
    learned = learn(find_learner("decision-tree"), METHODS[1], Material(examples))
    assert (learned.found.labels[0] == learned.sample.label).mean() > 0.8
    assert max(collected) == CAP


def test_learners_share_one_sample_and_its_features(examples, collected, monkeypatch):
    learned, of = [], Features.of
    monkeypatch.setattr(Features, "of", lambda *given: learned.append(of(*given)) or learned[-1])
    found = trials.run_trials(Material(examples), METHODS, plan(examples, Splitting()), None)
    assert [trial.fault for trial in found] == ["", "", ""]
    assert (len(learned), len(collected), max(collected)) == (1, 1 + len(METHODS), CAP)
