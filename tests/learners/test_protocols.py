"""Every way of splitting, in memory and on a frame."""

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F

from made_up_tables import table
from sortyard.learners import examples as module
from sortyard.learners.examples import Examples, Target
from sortyard.learners.protocols import plan
from sortyard.settings.learning import Splitting
from sortyard.tabular.inputs import Inputs

ROWS = table(200).assign(shop=np.arange(200) % 9)
ROWS = pd.concat([ROWS, ROWS[:40].assign(shop=0)])
WISHES = [
    *({"protocol": name} for name in ("holdout", "kfold", "repeated", "loo")),
    {"group": "shop"},
    {"time": "day"},
]


@pytest.fixture(scope="module")
def examples(spark):
    inputs, carried = (
        Inputs(numbers=["the.size", "price"]),
        {"group": F.col("shop"), "time": F.col("day").cast("double")},
    )
    with Examples.of(spark.createDataFrame(ROWS), inputs, Target("grade"), 0, **carried) as found:
        yield found


def check(train, test, wishes):
    assert len(train)
    assert len(test)
    assert not set(train.key) & set(test.key)
    assert "group" not in wishes or not set(train.group) & set(test.group)
    assert "time" not in wishes or train.time.max() < test.time.min()


@pytest.mark.parametrize("wishes", WISHES, ids=str)
def test_nothing_tested_is_learned_from(examples, wishes):
    protocol, sample = plan(examples, Splitting(**wishes)), examples.sample
    sides = [protocol.places(split) for split in protocol.splits]
    for train, test in sides:
        check(sample[train], sample[test], wishes)
    tested = sum(test for _, test in sides)
    share = {"holdout": 0.2, "repeated": 3}.get(protocol.name, 5 / 6 if "time" in wishes else 1)
    assert tested.mean() == pytest.approx(share, abs=0.03)
    frames = protocol.frames(examples.frame, protocol.splits[-1], examples)
    assert [{row.row for row in each.collect()} for each in frames] == [
        set(sample.row[side]) for side in sides[-1]
    ]


def test_folds_are_stratified_and_repeats_differ(examples):
    protocol, sample = plan(examples, Splitting()), examples.sample
    assert protocol.words == "3 times stratified 5-fold cross-validation"
    counts = (
        sample.assign(fold=protocol.folds[0]).drop_duplicates("key").value_counts(["label", "fold"]).unstack()
    )
    assert (counts.max(axis=1) - counts.min(axis=1)).max() <= 1
    assert (protocol.folds[0] != protocol.folds[1]).mean() > 0.5


@pytest.mark.parametrize("wishes", [{}, {"group": "shop", "folds": 2}, {"time": "day", "folds": 2}], ids=str)
def test_a_large_table_is_split_in_spark(examples, wishes, monkeypatch):
    monkeypatch.setattr(module, "SMALL_ROWS", 200)
    protocol = plan(examples, Splitting(**wishes))
    assert protocol.folds is None
    check(
        *(each.toPandas() for each in protocol.frames(examples.frame, protocol.splits[0], examples)), wishes
    )
