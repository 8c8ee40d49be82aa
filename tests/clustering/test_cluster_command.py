"""Two years of one repository, through the commands."""

import json

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import sortyard
from sortyard.cli.main import main
from sortyard.clustering.made_up import abstracts
from sortyard.settings.base import Settings
from sortyard.workflows import demo_topics
from tiny_encoders import save_encoder

HOSTILE = "<img src=x onerror=alert(1)> & {{ 7*7 }}"
OLD = ["rice", "malaria", "bridges"]
FIRST = abstracts(OLD, 30, 2025)
BLANKS = pd.DataFrame({"id": ["007", "008"], "abstract": [None, "  "], "date": "soon"})
SECOND = pd.concat([FIRST, abstracts([*OLD, "reefs"], 20, 2026), BLANKS], ignore_index=True)


def save(table, path):
    table.to_parquet(path, index=False)
    return str(path)


def read(spark, path, key="id"):
    return spark.read.format("delta").load(str(path)).toPandas().set_index(key)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("repository")


@pytest.fixture(scope="module")
def common(folder):
    return {"text": "abstract", "id": "id", "model": "theses", "home": folder, "output": folder / "placed"}


@pytest.fixture(scope="module")
def first(spark, folder, common):
    summary = sortyard.cluster(input=save(FIRST, folder / "1.parquet"), representation="tfidf", **common)
    return summary, read(spark, folder / "placed")


@pytest.fixture(scope="module")
def second(spark, folder, common, first):
    names = pd.DataFrame({"cluster": [first[1].cluster["2025-rice-000"]], "name": [HOSTILE]})
    names.to_csv(folder / "names.csv", index=False)
    summary = sortyard.cluster(input=save(SECOND, folder / "2.parquet"), names=folder / "names.csv", **common)
    return summary, read(spark, folder / "placed"), read(spark, folder / "placed_topics", "cluster")


def test_the_first_run_finds_the_subjects(first):
    summary, placed = first
    assert list(placed.columns) == ["cluster", "outlier_score", "status"]
    assert adjusted_rand_score(placed.cluster[FIRST.id], FIRST.subject) == 1
    assert placed.outlier_score.between(0, 1).all()
    assert (summary["k"], summary["rows"], summary["changes"]) == (3, 90, [])


def test_a_rerun_inherits_its_settings_keeps_ids_and_records_a_birth(first, second):
    summary, placed, _ = second
    assert placed.cluster[FIRST.id].tolist() == first[1].cluster[FIRST.id].tolist()
    assert set(placed.cluster[SECOND.id[SECOND.subject == "reefs"]]) == {4}
    assert summary["changes"] == [{"event": "birth", "cluster": 4, "other": None}]
    assert (summary["representation"], summary["version"], summary["kept"]) == ("tfidf", 2, 1)


def test_empty_texts_keep_their_rows(second):
    blank = second[1].loc[BLANKS.id]
    assert blank.status.tolist() == ["empty", "empty"]
    assert blank[["cluster", "outlier_score"]].isna().all(axis=None)
    assert len(second[1]) == len(SECOND)


def test_the_topics_table_describes_each_topic(second):
    _, placed, topics = second
    assert topics["size"].to_dict() == placed.cluster.value_counts().to_dict()
    assert topics.name.dropna().to_dict() == {placed.cluster["2025-rice-000"]: HOSTILE}
    assert {"coral reefs", "algae"} <= set(topics.keywords[4])
    assert set(placed.cluster[list(topics.typical_ids[4])]) == {4}
    assert topics.first_version.to_dict() == {1: 1, 2: 1, 3: 1, 4: 2}


def test_the_report_shows_everything_and_keeps_names_as_text(second, open_report):
    page = open_report(second[0]["report"])
    assert page.locator("#topics tr").count() == 5
    assert page.locator("#map circle").count() == 170
    assert page.locator("#dendrogram polyline").count() == 3
    assert page.locator("#over-time svg").count() == 4
    assert page.locator("#heat-map g").count() == 4
    assert "is new" in page.locator("#changes + ul").inner_text()
    assert HOSTILE in page.locator("#topics").inner_text()
    assert page.locator("img").count() == 0


def test_score_places_new_documents_beside_the_users_columns(folder, second):
    new = abstracts(["rice", "reefs"], 3, 2027).assign(cluster="mine")
    new.loc[5, "abstract"] = None
    out = folder / "scored.parquet"
    sortyard.score(model="theses", home=folder, input=save(new, folder / "3.parquet"), output=out)
    scored = pd.read_parquet(out).set_index("id").loc[new.id]
    assert list(scored.columns[-4:]) == ["cluster", "sortyard_cluster", "outlier_score", "status"]
    assert scored.sortyard_cluster.tolist()[:5] == [second[1].cluster["2025-rice-000"]] * 3 + [4, 4]
    assert scored.status.tolist() == ["ok"] * 5 + ["empty"]


def test_an_id_is_not_reused_after_going_back_and_mllib_keeps_the_others(folder, common, first, second):
    sortyard.promote(model="theses/1", home=folder)
    table = pd.concat([FIRST, abstracts(["prices"], 30, 2026), BLANKS])
    out = folder / "again.parquet"
    options = common | {"output": out, "algorithm": "mllib-kmeans", "k": 4}
    summary = sortyard.cluster(input=save(table, folder / "4.parquet"), **options)
    sortyard.promote(model="theses/2", home=folder)
    assert summary["changes"] == [{"event": "birth", "cluster": 5, "other": None}]
    placed = pd.read_parquet(out).set_index("id")
    assert placed.cluster[FIRST.id].tolist() == first[1].cluster[FIRST.id].tolist()
    assert placed.cluster[BLANKS.id].isna().all()


def test_identical_texts_make_one_topic_and_a_rerun_embeds_only_what_is_new(spark, tmp_path, folder):
    same = pd.DataFrame({"id": range(12), "text": "one and the same"})
    options = {"text": "text", "id": "id", "model": "same", "home": folder, "overwrite": True}
    options["output"] = tmp_path / "out.parquet"
    first = sortyard.cluster(input=same, encoder=save_encoder(tmp_path / "encoder"), **options)
    assert (first["k"], first["embedded"], first["topics"][0]["size"]) == (1, 1, 12)
    same.loc[12] = [12, "something else"]
    second = sortyard.cluster(input=same, **options)
    assert (second["embedded"], second["cached"], second["kept"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("texts", "ids", "flags", "cause"),
    [
        (["rice crop", "rice soil"], [1, 1], [], "Ids are repeated"),
        (["rice crop", "Rice crop!", "rice crop"], [1, 2, 3], ["--k", "2"], "number of distinct texts is 1"),
        (["the of", "and the"], [1, 2], [], "vocabulary is empty"),
        (["rice", "soil"], [1, 2], ["--representation", "bert", "--encoder", "./no/such/folder"], "no/such"),
        (["rice", "soil"], [1, 2], ["--date", "when"], "no column 'when'"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(spark, folder, tmp_path, capsys, texts, ids, flags, cause):
    source = save(pd.DataFrame({"id": ids, "text": texts}), tmp_path / "in.parquet")
    places = ["--input", source, "--output", str(tmp_path / "out"), "--home", str(folder), "--model", "bad"]
    usual = ["--text", "text", "--id", "id", "--representation", "counts", "--language", "en"]
    assert main(["cluster", *places, *usual, *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_compare_ranks_by_subjects_and_shows_the_best(spark, folder, capsys, open_report):
    grid = ["--representations", "counts,tfidf", "--algorithms", "smoothed,agglomerative", "--k", "2,4"]
    places = ["--input", save(SECOND, folder / "5.parquet"), "--home", str(folder)]
    assert main(["compare", *places, "--text", "abstract", "--subjects", "subject", *grid, "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    board = summary["leaderboard"]
    assert [entry["k"] for entry in board] == [4] * 4 + [2] * 4
    assert (board[0]["v_measure"], board[0]["stability"]) == pytest.approx((1, 1))
    assert board[0]["silhouette"] > 0
    assert board[0]["davies_bouldin"] < board[-1]["davies_bouldin"]
    page = open_report(summary["report"])
    assert page.locator(".leaderboard").count() == 2
    assert page.locator("#dendrogram circle").count() == page.locator("#heat-map g").count() == 4


def test_the_demo_names_a_topic_and_finds_a_new_one(home):
    summary = demo_topics.run(Settings(home=home), home / "demo")
    assert (summary["k"], summary["kept"]) == (6, 1)
    assert summary["changes"] == [{"event": "birth", "cluster": 6, "other": None}]
    (named,) = (topic for topic in summary["topics"] if topic["name"] == "Rice growing")
    assert "paddy fields" in named["keywords"]
