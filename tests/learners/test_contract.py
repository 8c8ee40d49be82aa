"""What every learner must do."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame

from made_up_tables import table
from sortyard.coding.made_up import catalogue
from sortyard.errors import InputError
from sortyard.learners import examples
from sortyard.learners.problem import Supervised
from sortyard.learners.table import LEARNERS
from sortyard.text.limits import LONGEST_TEXT
from tiny_encoders import save_encoder

CODED = catalogue(900).rename(columns={"title": "the.title"})
NEW = catalogue(200, seed=1).dropna().rename(columns={"title": "the.title"})
LONELY = pd.DataFrame({"the.title": ["saffron threads"], "code": ["09.90"]})
ODD_TEXTS = {
    None: "empty",
    " ": "empty",
    "\x00\x1b": "empty",
    "milk " * (LONGEST_TEXT // 4): "too_long",
    "Samsung QLED television 55 inch": "review",
    "телевизор": "review",
}
ODD_ROWS = [
    ({}, "empty"),
    ({"the.size": 1e300, "colour": "red", "noise": 0, "day": pd.Timestamp("2026-05-01")}, "review"),
    ({"colour": "mauve"}, "review"),
    ({"the.size": 9.0, "colour": " RED ", "day": pd.Timestamp("2026-05-01")}, "auto"),
]
IN_A_NEW_PROCESS = """
import json, pathlib, sys, sortyard
from pyspark.ml import PipelineModel

spark, found = sortyard.session(sys.argv[1], nlp=True), {}
for folder in pathlib.Path(sys.argv[1]).glob("*/model"):
    scored = PipelineModel.load(str(folder)).transform(spark.read.parquet(str(folder.with_name("rows"))))
    found[folder.parent.name] = [row.prediction for row in scored.collect()]
print(json.dumps(found))
"""


@dataclass
class Case:
    name: str
    model: PipelineModel
    frame: DataFrame
    scored: pd.DataFrame
    label: str
    statuses: list[str]

    @property
    def ordinary(self):
        return self.scored[: -len(self.statuses)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The folder of the saved models, and what each predicted."""
    return tmp_path_factory.mktemp("saved"), {}


@pytest.fixture(scope="module", params=LEARNERS, ids=lambda each: f"{each.name}-{each.task}")
def case(request, spark, saved):
    learner, (folder, predictions) = request.param, saved
    settings = {"learner": learner.name, "home": str(folder)}
    if learner.text_only or learner.name == "knn":
        label, statuses, coded = "code", list(ODD_TEXTS.values()), pd.concat([CODED, LONELY])
        new = pd.concat(
            [NEW[["the.title", "code"]], pd.DataFrame({"the.title": list(ODD_TEXTS), "code": ""})]
        )
        settings |= {"text": "the.title", "language": "en"}
    else:
        label, other = ("price", "grade") if learner.task == "regression" else ("grade", "price")
        coded, statuses = table(600).drop(columns=other), [status for _, status in ODD_ROWS]
        new = pd.DataFrame([*table(150, seed=1).to_dict("records"), *(row for row, _ in ODD_ROWS)])
        new = new.drop(columns=other).replace({"colour": {float("nan"): None}, "grade": {float("nan"): None}})
    if learner.name.endswith("encoder"):
        settings |= {"encoder": save_encoder(folder / "encoder"), "epochs": 2}
    model = Supervised(settings=settings | {"label": label}).fit(spark.createDataFrame(coded))
    place = folder / f"{learner.name}-{learner.task}"
    spark.createDataFrame(new.rename(columns=str.upper)).coalesce(1).write.parquet(str(place / "rows"))
    frame = spark.read.parquet(str(place / "rows"))
    rows = model.transform(frame).collect()
    model.save(str(place / "model"))
    predictions[place.name] = [row.prediction for row in rows]
    return Case(
        learner.name, model, frame, pd.DataFrame([row.asDict() for row in rows]), label.upper(), statuses
    )


def test_it_learns_and_keeps_its_promise(case):
    scored, added = case.ordinary, list(case.scored)[len(case.frame.columns) :]
    if case.label == "PRICE":
        assert added == ["prediction", "status"]
        assert ((scored.prediction - scored.PRICE) ** 2).mean() < 0.1 * scored.PRICE.var()
        assert (scored.status == "auto").all()
        return
    assert added == ["prediction", "confidence", "alternatives", "status", "decided_by"]
    right, auto = scored.prediction == scored[case.label], scored.status == "auto"
    if not case.name.endswith("encoder"):  # the tiny encoder's weights are random
        assert right.mean() > 0.8
        assert auto.mean() > 0.4
    assert (auto & ~right).sum() <= 0.06 * auto.sum()
    assert (scored.confidence[auto] >= 0.7).all()
    for row in scored.itertuples():
        second, third = row.alternatives
        assert row.confidence >= second["probability"] >= third["probability"] >= 0
        assert row.confidence + second["probability"] + third["probability"] <= 1


def test_empty_and_unseen_values_keep_their_rows(case):
    odd = case.scored[-len(case.statuses) :]
    assert list(odd.status) == case.statuses
    assert list(odd.prediction.isna()) == [status in ("empty", "too_long") for status in case.statuses]


def test_an_empty_table_gives_an_empty_table(case):
    assert case.model.transform(case.frame.limit(0)).collect() == []


def test_a_missing_column_is_named(case):
    with pytest.raises(InputError, match=r"no column 'the\."):
        case.model.transform(case.frame.drop("THE.TITLE", "THE.SIZE"))


def test_all_score_the_same_in_a_new_process(saved):
    folder, predictions = saved
    line = [sys.executable, "-c", IN_A_NEW_PROCESS, str(folder)]
    done = subprocess.run(line, capture_output=True, text=True, check=False, cwd=Path(folder))
    assert done.returncode == 0, done.stderr
    assert predictions
    assert json.loads(done.stdout) == predictions


def linear(**settings):
    return Supervised(settings={"text": "the.title", "label": "code", **settings})


def test_partitions_and_repeats_do_not_change_the_model(spark):
    again = pd.concat([CODED, CODED.assign(**{"the.title": CODED["the.title"] + " "})]).iloc[::-1]
    frames = spark.createDataFrame(CODED), spark.createDataFrame(again).repartition(3)
    first, second = (linear().fit(each).transform(spark.createDataFrame(NEW)) for each in frames)
    assert first.collect() == second.collect()


def test_large_data_is_fitted_on_the_workers(spark, monkeypatch):
    monkeypatch.setattr(examples, "SMALL_ROWS", 500)
    model = linear(metric="macro_f1").fit(spark.createDataFrame(CODED))
    scored = model.transform(spark.createDataFrame(NEW)).toPandas()
    assert (scored.prediction == scored.code).mean() > 0.9
    assert (scored.status == "auto").mean() > 0.6


def test_two_classes_of_whole_numbers_and_two_columns(spark):
    rows = CODED.dropna().assign(code=lambda rows: (rows.code < "03").astype("int32") * 7)
    frame = spark.createDataFrame(rows)
    scored = linear(text="shop,the.title").fit(frame).transform(frame)
    assert dict(scored.dtypes)["prediction"] == "int"
    assert scored.where("prediction != code or size(alternatives) != 1").count() < 10
