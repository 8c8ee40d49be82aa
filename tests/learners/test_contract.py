"""What every learner must do."""

import pandas as pd
import pytest
from pyspark.ml import PipelineModel

from sortyard.coding.made_up import catalogue
from sortyard.learners import examples
from sortyard.learners.candidates import LONGEST_TEXT
from sortyard.learners.table import LEARNERS, find_learner

CODED = catalogue(900).rename(columns={"title": "the.title"})
NEW = catalogue(200, seed=1).dropna().rename(columns={"title": "the.title"})


def learner(name, **options):
    return find_learner(name)(inputs=["the.title"], label="code", **options)


@pytest.fixture(scope="module", params=LEARNERS)
def model(request, spark):
    lonely = pd.DataFrame({"the.title": ["saffron threads"], "code": ["09.90"]})
    return learner(request.param).fit(spark.createDataFrame(pd.concat([CODED, lonely])))


def test_it_learns_and_keeps_its_promise(spark, model):
    scored = model.transform(spark.createDataFrame(NEW)).toPandas()
    assert list(scored) == [*NEW, "prediction", "confidence", "alternatives", "status", "decided_by"]
    right, auto = scored.prediction == scored.code, scored.status == "auto"
    assert right.mean() > 0.85
    assert auto.mean() > 0.6
    assert right[auto].mean() >= 0.95
    assert scored.confidence[auto].min() >= 0.7
    for row in scored.itertuples():
        second, third = row.alternatives
        assert row.confidence >= second["probability"] >= third["probability"] >= 0
        assert row.confidence + second["probability"] + third["probability"] <= 1


def test_odd_texts_keep_their_rows(spark, model):
    statuses = {
        None: "empty",
        " ": "empty",
        "\x00\x1b": "empty",
        "milk " * (LONGEST_TEXT // 4): "too_long",
        "Samsung QLED television 55 inch": "review",
        "телевизор": "review",
        "CHEDDAR\x00&nbsp;250g": "auto",
    }
    frame = spark.createDataFrame([(text,) for text in statuses], ["THE.TITLE"])
    rows = model.transform(frame).collect()
    assert [row.status for row in rows] == list(statuses.values())
    assert [row.prediction for row in rows[:4]] == [row.confidence for row in rows[:4]] == [None] * 4


def test_an_empty_table_gives_an_empty_table(spark, model):
    assert model.transform(spark.createDataFrame(NEW).limit(0)).collect() == []


def test_it_scores_the_same_after_saving(spark, model, tmp_path):
    model.save(str(tmp_path / "model"))
    frame = spark.createDataFrame(NEW)
    assert (
        PipelineModel.load(str(tmp_path / "model")).transform(frame).collect()
        == model.transform(frame).collect()
    )


def test_partitions_and_repeats_do_not_change_the_model(spark):
    again = pd.concat([CODED, CODED.assign(**{"the.title": CODED["the.title"] + " "})]).iloc[::-1]
    frames = spark.createDataFrame(CODED), spark.createDataFrame(again).repartition(3)
    first, second = (learner("linear").fit(each).transform(spark.createDataFrame(NEW)) for each in frames)
    assert first.collect() == second.collect()


def test_large_data_is_fitted_on_the_workers(spark, monkeypatch):
    monkeypatch.setattr(examples, "SMALL_TEXTS", 500)
    model = learner("linear", metric="macro_f1").fit(spark.createDataFrame(CODED))
    scored = model.transform(spark.createDataFrame(NEW)).toPandas()
    assert (scored.prediction == scored.code).mean() > 0.9
    assert (scored.status == "auto").mean() > 0.6


def test_two_classes_of_whole_numbers_and_two_columns(spark):
    rows = CODED.dropna().assign(code=lambda rows: (rows.code < "03").astype("int32") * 7)
    frame = spark.createDataFrame(rows)
    model = find_learner("linear")(inputs=["shop", "the.title"], label="code").fit(frame)
    scored = model.transform(frame)
    assert dict(scored.dtypes)["prediction"] == "int"
    assert scored.where("prediction != code or size(alternatives) != 1").count() < 10
