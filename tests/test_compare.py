"""Compare learners, then train, score and evaluate the winner, through the command line."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn import metrics

import sortyard
from made_up_tables import table
from sortyard.cli.main import main
from sortyard.coding.made_up import catalogue
from sortyard.learners import examples, on_spark
from sortyard.learners.table import LEARNERS
from tiny_encoders import save_encoder

HOSTILE = "<img src=x onerror=alert(1)> `a`"
ROWS = table(300).replace({"grade": {"hot": HOSTILE}}).rename(columns={"colour": HOSTILE})
GRADED, PRICED = ROWS.drop(columns="price"), ROWS.drop(columns="grade")


@pytest.fixture(scope="module")
def home(new_home):
    return new_home()


@pytest.fixture
def command(home, capsys):
    def run(line, status=0):
        capsys.readouterr()
        assert main([*shlex.split(line.removeprefix("sortyard ")), "--home", str(home), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


@pytest.fixture(scope="module")
def graded(home):
    odd = pd.DataFrame({"the.size": [1, 2, 3, 4], HOSTILE: "red", "grade": ["rare", "rare", "?", "lone"]})
    pd.concat([GRADED, odd]).assign(unit="cm").to_csv(home / "graded.csv", index=False)
    return sortyard.compare(
        input=home / "graded.csv", label="grade", protocol="kfold", balance="smote", home=home
    )


def by_name(summary):
    return {entry["name"]: entry for entry in summary["leaderboard"]}


def test_the_usual_learners_are_ranked_above_the_baseline(graded):
    *learners, baseline = board = graded["leaderboard"]
    assert (len(learners), graded["failed"], baseline["learner"]) == (8, [], "majority")
    assert [each["accuracy"] for each in board] == sorted((each["accuracy"] for each in board), reverse=True)
    assert baseline["accuracy"] == pytest.approx(GRADED.grade.value_counts().max() / 303, abs=1e-3)
    assert (baseline["roc_auc"], baseline["tied"], learners[1]["tied"]) == (0.5, False, True)
    assert learners[0]["accuracy"] > 0.9 > 0.1 > learners[0]["spread"]["accuracy"] > 0
    assert {name for name, _ in graded["importance"]["columns"][:2]} == {"the.size", HOSTILE}


def test_small_classes_dead_columns_and_unlabelled_rows_are_named(graded):
    assert (graded["left_out"], graded["rows_left_out"]) == (
        {"unit": "empty or constant"},
        {"the label '?'": 1},
    )
    notes = " ".join(graded["notes"])
    assert "in each of 5 folds: 'rare'" in notes
    assert "as it is: 'lone', 'rare'" in notes


def test_each_learner_is_a_nested_run(graded, home):
    client = MlflowClient(f"sqlite:///{home / 'mlflow.db'}")
    experiment = client.get_run(graded["run_id"]).info.experiment_id
    runs = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{graded['run_id']}'")
    logged = {run.info.run_name: run.data.metrics["pr_auc"] for run in runs}
    assert logged == {name: entry["pr_auc"] for name, entry in by_name(graded).items()}


def test_the_report_shows_labels_and_columns_as_text(graded, open_report):
    page = open_report(graded["report"])
    assert page.inner_text("#command") == graded["next"]
    assert HOSTILE in page.inner_text("#columns")
    assert HOSTILE in page.inner_text("details[open]")
    assert [page.locator(each).count() for each in ("#leaderboard tr", ".plot", ".matrix", "img")] == [
        10,
        2,
        8,
        0,
    ]


def test_the_printed_command_trains_the_winner(graded, command, home):
    trained = command(graded["next"])
    assert (trained["learner"], trained["inputs"]) == (graded["leaderboard"][0]["learner"], graded["inputs"])
    assert {"--balance", "smote", "--task", "classification"} <= set(graded["next"].split())
    new = GRADED[:20].assign(**{HOSTILE: ["mauve"] * 3 + ["RED"] * 17, "noise": ["lots"] + ["0,5"] * 19})
    new.to_csv(home / "new.csv", index=False, sep=";")
    scored = command(f"score --model winner --input {home}/new.csv --output {home}/scored")
    assert (scored["unseen_categories"], scored["unreadable_numbers"]) == ({HOSTILE: 3}, {"noise": 1})
    new.drop(columns="noise").to_csv(home / "short.csv", index=False)
    assert "no column 'noise'" in command(
        f"score --model winner --input {home}/short.csv --output {home}/no", 2
    )
    ledger = f"--id the.size --ledger {home}/ledger --output {home}/no"
    assert "text alone" in command(f"score --model winner --input {home}/new.csv {ledger}", 2)


def test_a_file_as_saved_abroad_gives_the_same_leaderboard_as_a_frame(spark, home, open_report):
    PRICED.assign(day=PRICED.day.dt.strftime("%d.%m.%Y")).to_csv(
        home / "priced.csv", index=False, sep=";", decimal=","
    )
    options = {"label": "price", "learners": "linear,xgboost", "prepare": "none,full", "protocol": "holdout"}
    sources = home / "priced.csv", spark.createDataFrame(PRICED[::-1]).repartition(3)
    first, second = (sortyard.compare(input=source, home=home, **options) for source in sources)
    assert {n: e["rmse"] for n, e in by_name(first).items()} == {
        n: e["rmse"] for n, e in by_name(second).items()
    }
    assert first["winner"].startswith("linear, prepare")
    assert first["leaderboard"][0]["r2"] > first["leaderboard"][0]["adjusted_r2"] > 0.98
    assert open_report(first["report"]).locator(".plot h2").last.inner_text().startswith("Residuals")


def test_a_regression_is_trained_scored_and_evaluated(home, open_report):
    trained = sortyard.train(input=PRICED[:200], label="price", model="price", home=home)
    assert (trained["task"], trained["learner"]) == ("regression", "linear")
    sortyard.score(input=PRICED[200:], model="price", output=home / "priced.parquet", home=home)
    scored, measured = (
        pd.read_parquet(home / "priced.parquet"),
        sortyard.evaluate(input=PRICED[200:], model="price", home=home),
    )
    assert list(scored) == [*PRICED, "prediction", "status", "model_version"]
    assert measured["r2"] == pytest.approx(metrics.r2_score(scored.price, scored.prediction), abs=1e-9)
    assert measured["rmse"] == pytest.approx(metrics.root_mean_squared_error(scored.price, scored.prediction))
    assert f"{measured['r2']:.3f}" in open_report(measured["report"]).inner_text(".tiles")


def test_smote_learns_nothing_from_random_labels(home):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(900, 10))).add_prefix("x").assign(y=random.random(900) < 0.15)
    options = {"input": rows, "label": "y", "learners": "knn", "balance": "smote", "home": home}
    honest, flattered = sortyard.compare(**options), sortyard.compare(**options, protocol="training")
    assert by_name(honest)["knn, smote"]["roc_auc"] == pytest.approx(0.5, abs=0.06)
    assert "No learner is shown to beat the baseline" in repr(honest)
    assert by_name(flattered)["knn, smote"]["roc_auc"] > 0.62
    assert "optimistic" in flattered["notes"][0]


def test_a_class_that_some_folds_lack_is_measured_over_all(home):
    rows = pd.DataFrame({"x": np.r_[np.linspace(0, 1, 97), 5.1, 5.2, 5.3], "y": ["no"] * 97 + ["yes"] * 3})
    summary = sortyard.compare(input=rows, label="y", learners="svm", prepare="scale", folds=5, home=home)
    svm, baseline = summary["leaderboard"]
    assert (summary["protocol"], svm["recall"], svm["precision"]) == (
        "stratified 5-fold cross-validation",
        1,
        1,
    )
    assert baseline["macro_f1"] == pytest.approx(97 / 197)


def test_leave_one_out_is_measured_over_all_rows(home):
    rows = table(40)[["the.size", "price"]]
    found = by_name(sortyard.compare(input=rows, label="price", learners="linear", protocol="loo", home=home))
    x, y = rows.to_numpy().T
    errors = [
        np.polyval(np.polyfit(np.delete(x, at), np.delete(y, at), 1), x[at]) - y[at] for at in range(40)
    ]
    assert found["linear"]["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=1e-4)


def test_text_and_a_number_are_combined_and_a_failure_stops_nothing(home, tmp_path):
    rows = catalogue(500).dropna()
    rows = rows.assign(weight=np.arange(len(rows)) % 20)
    rows = rows.assign(kind=rows.code.str[:2] + np.where(rows.weight > 9, " heavy", " light"))
    entries = f"ngrams,sentence={save_encoder(tmp_path / 'tiny')},bert={tmp_path / 'absent'}"
    options = {"text": "title", "features": "weight", "learners": "svm,linear", "representations": entries}
    summary = sortyard.compare(input=rows, label="kind", protocol="holdout", home=home, **options)
    found = by_name(summary)
    assert found["svm, ngrams"]["accuracy"] > 0.7 > 0.6 > found["linear"]["accuracy"]
    assert (len(found), [each["learner"] for each in summary["failed"]]) == (4, ["svm"])
    assert "--features" not in found["linear"]["command"]
    assert summary["importance"]["words"]


def test_train_takes_the_numbers_beside_a_text_only_where_they_help(home):
    rows = catalogue(400).dropna().drop(columns="price")
    rows = rows.assign(weight=np.arange(len(rows)) % 20, heavy=lambda rows: rows.weight > 9)
    found = [
        sortyard.train(input=rows, label=label, drop=drop, model=label, home=home)
        for label, drop in (("code", "heavy"), ("heavy", "code"))
    ]
    assert (found[0]["learner"], found[0]["inputs"]) == ("linear", ["title"])
    assert found[1]["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("label", "metric", "single"), [("grade", "accuracy", "knn"), ("price", "r2", "adaboost")]
)
def test_on_a_large_table_the_fits_are_distributed(home, monkeypatch, label, metric, single):
    monkeypatch.setattr(examples, "SMALL_ROWS", 500)
    monkeypatch.setattr(on_spark, "MOST_ROWS", 550)
    task = "regression" if label == "price" else "classification"
    names = [each.name for each in LEARNERS if each.task == task and not each.text_only]
    rows = table(600)[["the.size", "colour", label]]
    summary = sortyard.compare(input=rows, label=label, learners=names, home=home)
    assert [(each["learner"], "up to 550 rows" in each["error"]) for each in summary["failed"]] == [
        (single, True)
    ]
    assert min(each[metric] for each in summary["leaderboard"] if not each["baseline"]) > 0.8


@pytest.mark.parametrize("learner", ["random-forest", "xgboost"])
def test_a_distributed_fit_is_stored_and_knows_a_class_that_a_split_lacked(home, monkeypatch, learner):
    monkeypatch.setattr(examples, "SMALL_ROWS", 500)
    rows = table(600).drop(columns=["price", "day"])
    rows.loc[:5, "grade"] = list("abcdef")
    sortyard.train(input=rows, label="grade", learner=learner, balance="weights", model=learner, home=home)
    assert sortyard.evaluate(input=table(200, seed=1), model=learner, home=home)["accuracy"] > 0.85


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--label grade --learners svn", "Did you mean 'svm'"),
        ("--label grade --learners adaboost", "no learner 'adaboost' for classification"),
        ("--label grade --learners cnn", "reads text"),
        ("--label grade --protocol group", "add --group"),
        ("--label grade --positive best", "is no class"),
        ("--label grade --k 3", "does not go with"),
        ("--text grade --learners svm", "needs --label"),
        ("--label the.size --balance smote", "is a quantity"),
        ("--label grade --group unit", "too few groups"),
    ],
)
def test_a_mistake_exits_2(graded, command, home, flags, cause):
    assert cause in command(f"compare --input {home}/graded.csv {flags}", 2)
