"""Train, evaluate, score and promote, through the command line."""

import json
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn import metrics

import sortyard
from sortyard.cli.main import main
from sortyard.coding.made_up import catalogue, taxonomy

CONF = Path(__file__).parents[1] / "conf"
HOSTILE = "R&D 5% <img src=x onerror=alert(1)> {{ 7*7 }} '\"`"
CODED = catalogue(1500).replace({"code": {"03.20": HOSTILE}})
MISLABELLED = {
    "id": "x",
    "title": "Verdo <ground coffee> 1kg",
    "code": "01.10",
}
NEW = catalogue(400, seed=1).replace({"code": {"03.20": HOSTILE}})


@pytest.fixture(scope="module")
def home(new_home):
    home = new_home()
    pd.concat([CODED, pd.DataFrame([MISLABELLED])]).to_csv(home / "coded.csv", index=False)
    taxonomy().replace({"03.20": HOSTILE}).to_csv(home / "codes.csv", index=False)
    NEW.to_csv(home / "new.csv", index=False)
    return home


@pytest.fixture(scope="module")
def trained(home):
    sortyard.ingest(config=CONF / "ingest.yaml", input=home / "coded.csv", output=home / "coded", home=home)
    return sortyard.train(
        config=CONF / "train.yaml", input=home / "coded", taxonomy=home / "codes.csv", home=home
    )


@pytest.fixture
def command(home, trained, capsys, monkeypatch):
    monkeypatch.chdir(home)

    def run(line, status=0):
        capsys.readouterr()
        assert main([*line.format(home=home, conf=CONF).split(), "--home", str(home), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return run


@pytest.fixture(scope="module")
def scored(spark, home, trained):
    sortyard.score(config=CONF / "score.yaml", input=home / "new.csv", output=home / "scored", home=home)
    return (
        spark.read.format("delta").load(str(home / "scored")).toPandas().sort_values("id", ignore_index=True)
    )


def test_the_run_is_in_mlflow(home, trained):
    client = MlflowClient(f"sqlite:///{home / 'mlflow.db'}")
    run = client.get_run(trained["run_id"])
    assert (run.data.params["input_delta_version"], run.data.params["precision"]) == ("0", "0.95")
    assert run.data.metrics["accuracy"] == trained["accuracy"] > 0.9
    logged = {each.path for each in client.list_artifacts(run.info.run_id)}
    assert logged == {"model", "examples", "classes.json", Path(trained["report"]).name}


def test_the_report_shows_labels_and_titles_as_text(trained, open_report):
    page = open_report(trained["report"])
    assert page.inner_text("#accuracy") == f"{trained['accuracy']:.1%}"
    assert HOSTILE in page.inner_text("#classes")
    assert MISLABELLED["title"] in page.inner_text("#suspects")
    assert page.locator("#confusions li").count() > 0
    assert (page.locator("svg").count(), page.locator("#levels b").count(), page.locator("img").count()) == (
        2,
        2,
        0,
    )


def test_score_keeps_every_row_and_column(scored):
    pd.testing.assert_frame_equal(scored[list(NEW)], NEW)
    assert set(scored.model_version) == {1}
    assert set(scored.status[scored.code.isna()]) == {"review"}
    assert set(scored.prediction_title[scored.prediction == "01.10"]) == {"Bread"}


def test_evaluate_agrees_with_scikit_learn(command, scored):
    summary = command("evaluate --config {conf}/evaluate.yaml --input {home}/new.csv")
    rows = scored.dropna(subset="code")
    assert summary["accuracy"] == pytest.approx(metrics.accuracy_score(rows.code, rows.prediction))
    assert summary["macro_f1"] == pytest.approx(metrics.f1_score(rows.code, rows.prediction, average="macro"))
    assert summary["auto_share"] == pytest.approx((rows.status == "auto").mean())
    assert summary["accuracy_level_1"] >= summary["accuracy_level_2"] == pytest.approx(summary["accuracy"])


def test_a_label_seen_only_in_evaluation_counts_as_wrong(home, trained):
    rows = pd.DataFrame({"title": ["cheddar", "gouda slices", ""], "code": ["02.30", "77", "02.30"]})
    summary = sortyard.evaluate(model="products", input=rows, home=home)
    assert (summary["accuracy"], summary["unseen_labels"]) == (pytest.approx(1 / 3), ["77"])


def test_no_result_overwrites_a_users_column(spark, home, trained):
    frame = spark.createDataFrame([("cheddar", "mine", 1)], "title string, Status string, prediction int")
    summary = sortyard.score(model="products", input=frame, output=home / "own.parquet", home=home)
    row = spark.read.parquet(str(home / "own.parquet")).head()
    assert (row.Status, row.prediction, row.sortyard_status, row.sortyard_prediction) == (
        "mine",
        1,
        "auto",
        "02.30",
    )
    assert (summary["auto"], len(summary["notes"])) == (1, 2)


def test_a_later_version_is_compared_and_waits_for_promotion(command, home):
    first = sortyard.train(input=CODED[:60], text="title", label="code", model="later", home=home)
    assert first["auto_share"] == 0
    assert any("too small" in note for note in first["notes"])
    second = command("train --input {home}/coded --text title --label code --model later")
    assert (second["in_use"], second["comparison"]["verdict"]) == (False, "better")
    assert 1300 < second["comparison"]["rows"] < 1440
    assert command("score --model later --input {home}/new.csv --output {home}/later")["version"] == 1
    assert command("promote --config {conf}/promote.yaml --model later/2")["previous_version"] == 1
    assert command("score --model later --input {home}/new.csv --output {home}/later")["version"] == 2


def test_the_parent_is_offered_where_only_the_leaf_is_unsure(home):
    rows = CODED.dropna()
    rows = rows.assign(
        code=rows.code.where(rows.code != "02.30", "02.3" + rows.id.str[-1].isin([*"01234"]).map(str))
    )
    codes = pd.DataFrame({"code": rows.code, "parent": "group " + rows.code.str[:2]})
    sortyard.train(input=rows, text="title", label="code", model="twins", taxonomy=codes, home=home)
    titles = ["Verdo spaghetti 500 g", "hiking socks", *NEW.title[NEW.code == "02.30"]]
    frame = sortyard.session().createDataFrame(pd.DataFrame({"title": titles}))
    found = sortyard.load_model("twins", home=home).transform(frame).collect()
    sure, strange, *cheeses = [(row.status, row.parent) for row in found]
    assert (sure, strange) == (("auto", None), ("review", None))
    assert cheeses.count(("review", "group 02")) > 0.7 * len(cheeses)  # chance makes some look sure


def test_retraining_takes_peoples_decisions_and_not_the_models_guesses(home, trained):
    titles = [f"{name} {size}g" for name in ("tofu", "quinoa") for size in range(100, 130)]
    month = pd.DataFrame({"id": range(61), "title": [*titles, CODED.title[0].upper()]})
    common = {"ledger": home / "ledger", "home": home}
    sortyard.score(model="products", input=month, id="id", output=home / "month", **common)
    sortyard.review_import(input=pd.DataFrame({"id": [*range(30), 60], "label": "02.20"}), **common)
    summary = sortyard.train(config=CONF / "train.yaml", input=home / "coded", **common)
    assert (summary["human_decisions"], summary["comparison"]["rows"]) == (31, 30)
    assert summary["comparison"]["verdict"] == "better"
    learned = pd.read_parquet(home / "artifacts" / summary["run_id"] / "artifacts/examples")
    assert not learned.text.str.contains("quinoa").any()
    assert list(learned.label[learned.text.str.upper() == month.title[60]]) == [
        learned.label[learned.text == titles[0]].item()
    ]


def test_explain_names_the_deciding_word_and_close_examples(home, trained):
    summary = sortyard.explain(model="products", title="Verdo organic MOZZARELLA 250g", home=home)
    assert (summary["prediction"], summary["words"][0]["word"]) == ("02.30", "MOZZARELLA")
    assert "mozzarella" in summary["examples"][0]["text"].lower()
    assert summary["examples"][0]["label"] == "02.30"


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", "train --input {home}/nowhere.csv --label code --model bad", "no file or table"),
        ("", "train --input {home}/new.csv --label code --model bad --report {home}/new.csv/r", "--report"),
        ("", "train --input {home}/new.csv --label cod --model bad", "Did you mean 'code'"),
        (
            "",
            "train --input {home}/new.csv --label code --model bad --learner lineal",
            "Did you mean 'linear'",
        ),
        ("", "train --input {home}/new.csv --text title --label id --model bad", "of its own"),
        (
            "t,c\nmilk,1\ntea,1\n",
            "train --input {home}/bad.csv --text t --label c --model bad",
            "one class only",
        ),
        ("t,c\n", "train --input {home}/bad.csv --label c --model bad", "no rows"),
        (
            "t,c\nmilk,02.10\ntea,4.1\n",
            "train --input {home}/bad.csv --text t --label c --model bad --taxonomy {home}/codes.csv",
            "not in the taxonomy: '4.1'",
        ),
        ("", "score --input {home}/new.csv --model product --output {home}/bad", "Did you mean 'products'"),
        ("", "score --input {home}/new.csv --model products/9 --output {home}/bad", "no version '9'"),
        (
            "name\nmilk\n",
            "score --input {home}/bad.csv --model products --output {home}/bad",
            "no column 'title'",
        ),
        ("", "score --input {home}/new.csv --model products --output {home}/new.csv", "is the input"),
        ("", "score --input {home}/new.csv --model products --output {home}/coded", "did not write"),
        ("title,code\nmilk,\n", "evaluate --input {home}/bad.csv --model products", "No row has a label"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(command, home, content, line, cause):
    (home / "bad.csv").write_text(content)
    before = {path for path in home.rglob("*") if path.is_file()}
    assert cause in command(line, status=2)
    assert {path for path in home.rglob("*") if path.is_file()} == before


def test_someone_elses_model_is_not_taken_over(command, home, trained):
    client = MlflowClient(*[f"sqlite:///{home / 'mlflow.db'}"] * 2)
    client.create_registered_model("theirs")
    client.set_registered_model_alias(
        "theirs", "champion", client.create_model_version("theirs", str(home)).version
    )
    assert "not made by Sortyard" in command("train --input {home}/new.csv --label code --model theirs", 2)


def test_labels_that_are_booleans_and_times_that_pass_through(spark, home):
    rows = CODED.dropna()[:300].assign(code=lambda rows: rows.code < "03", seen=pd.Timestamp("2027-01-04"))
    rows.to_parquet(home / "flags.parquet")
    rows.to_csv(home / "flags.csv", index=False)
    common = {"model": "flags", "home": home}
    sortyard.train(input=home / "flags.parquet", text="title", label="code", **common)
    assert sortyard.evaluate(input=home / "flags.csv", **common)["accuracy"] > 0.95
    sortyard.score(input=home / "flags.parquet", output=home / "flagged", **common)
    row = spark.read.format("delta").load(str(home / "flagged")).head()
    assert (row.seen, row.prediction) == (pd.Timestamp("2027-01-04"), row.code)


def test_a_model_with_a_foreign_stage_is_not_loaded(command, home):
    run = sortyard.train(input=CODED[:40], text="title", label="code", model="tampered", home=home)["run_id"]
    file = next((home / "artifacts" / run).glob("**/stages/0*/metadata/part-*"))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"class": "elsewhere.Stage"}))
    assert "will not load" in command("score --input {home}/new.csv --model tampered --output {home}/bad", 2)
