from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.sql import functions as F
from sklearn.feature_extraction.text import TfidfVectorizer

from sortyard.errors import InputError
from sortyard.runtime.faults import explained
from sortyard.runtime.session import session
from sortyard.settings.representation import RepresentationSettings
from sortyard.text import cache
from sortyard.text.languages import detect_languages, languages_of
from sortyard.text.representations import default_encoder, represent, reuse_representation
from sortyard.text.spreading import Spread
from sortyard.text.tokens import token_stages
from sortyard.text.vectors import EMBEDDING
from tiny_encoders import save_encoder

ENGLISH = "The committee reviewed the evidence and published its findings last week."
INDONESIAN = "Penelitian ini menggunakan metode wawancara untuk mengetahui kebutuhan pengguna aplikasi."
POLISH = "Świeże mleko i chleb żytni kupiliśmy wczoraj w sklepie na rogu."


def table(spark, texts):
    return spark.createDataFrame(list(enumerate(texts)), "id int, text string")


def by_id(frame):
    return [row[EMBEDDING] for row in frame.select("id", EMBEDDING).orderBy("id").collect()]


@pytest.mark.parametrize(
    ("languages", "text", "words"),
    [
        (
            ["en"],
            "The runners' running-shoes, 750ml ŻÓŁĆ हिन्दी",
            ["runner", "run", "shoe", "750ml", "żółć", "हिन्दी"],
        ),
        (["id", "en"], "Pengujian yang dilakukan pada the jaringan", ["uji", "jaring"]),
        (["ms"], "Makanan kerana kesihatan sahaja", ["makan", "sihat"]),
        (["sw"], "Watoto na walimu", ["watoto", "walimu"]),
    ],
)
def test_tokens_follow_the_language(spark, languages, text, words):
    frame = table(session(nlp=True), [text, None])
    result = Pipeline(stages=token_stages("text", "words", languages)).fit(frame).transform(frame)
    assert [tuple(row) for row in result.collect()] == [(0, text, words), (1, None, [])]


@pytest.mark.parametrize(
    ("texts", "codes"),
    [
        ([ENGLISH] * 99 + [POLISH], ["en"]),
        ([ENGLISH] * 9 + [POLISH], ["en", "pl"]),
        ([ENGLISH, INDONESIAN, INDONESIAN], ["id", "en"]),
        (["123", "--"], ["en"]),
    ],
)
def test_languages_by_share(texts, codes):
    assert languages_of(texts) == codes


def test_languages_are_found_past_empty_rows(spark):
    assert detect_languages(table(spark, [None, " "] * 400 + [INDONESIAN]), "text") == ["id"]


def test_only_english_gets_an_english_encoder():
    assert default_encoder(RepresentationSettings(), ["en"]).endswith("all-MiniLM-L6-v2")
    assert "multilingual-MiniLM" in default_encoder(RepresentationSettings(), ["en", "id"])
    assert "bert-base-multi" in default_encoder(RepresentationSettings(representation="bert"), ["id"])


@pytest.mark.parametrize("name", ["counts", "tfidf"])
def test_counts_and_tfidf_match_scikit_learn(spark, name):
    texts = ["red red fish", "blue fish", "red fish bird", "blue bird fish", "zebra"]
    settings = RepresentationSettings(representation=name, language="en")
    result = represent(table(spark, [*texts, "the of", None]), "text", settings)
    vocabulary = result.stages[-1].vocabulary
    assert vocabulary == ["fish", "bird", "blue", "red"]
    expected = TfidfVectorizer(vocabulary=vocabulary, use_idf=name == "tfidf").fit_transform(texts).toarray()
    found = by_id(result.frame)
    assert np.array(found[:4]) == pytest.approx(expected[:4], abs=1e-6)
    assert found[4:] == [None] * 3


@pytest.mark.parametrize("name", ["tfidf", "cbow"])
def test_an_empty_vocabulary_is_refused(spark, name):
    with pytest.raises(InputError, match="vocabulary is empty"):
        represent(
            table(spark, ["the fish", "the bird"]),
            "text",
            RepresentationSettings(representation=name, language="en"),
        )


def test_word2vec_learns_topics_however_the_table_is_partitioned(spark, tmp_path):
    random = np.random.default_rng(0)
    texts = [" ".join(f"{topic}{n}" for n in random.integers(0, 100, 20)) for topic in "ab" * 60]
    frame, spaces = table(spark, texts), []
    for name in ("cbow", "skipgram"):
        settings = RepresentationSettings(representation=name, language="id")
        result = represent(frame, "text", settings)
        found = np.array(by_id(result.frame))
        cosines = found[2:] @ found[:2].T
        assert list(cosines.argmax(axis=1)) == [0, 1] * 59
        spaces.append(result.space)
    assert spaces[0] != spaces[1] == represent(frame.repartition(5), "text", settings).space
    PipelineModel(result.stages).save(str(tmp_path / "model"))
    again = reuse_representation(frame, PipelineModel.load(str(tmp_path / "model")).stages, settings)
    assert (again.space, again.frame.columns) == (result.space, ["id", "text", EMBEDDING])
    assert np.array(by_id(again.frame)) == pytest.approx(found)


def test_the_cache_pays_once_for_each_distinct_text(spark, tmp_path, monkeypatch):
    settings = RepresentationSettings(encoder=save_encoder(tmp_path / "tiny"), home=tmp_path, language="en")
    first = represent(table(spark, ["milk", "bread", "milk", "", None]), "text", settings)
    assert (first.facts["embedded"], first.facts["cached"]) == (2, 0)
    (folder,) = (tmp_path / "vectors").iterdir()
    stored = spark.read.format("delta").load(str(folder))
    stored.write.format("delta").mode("append").save(str(folder))  # as two runs at once would leave it

    monkeypatch.setattr(cache, "_CHARACTERS_IN_TASK", 4)
    monkeypatch.setattr(cache, "_TASKS_IN_COMMIT", 1)
    frame = table(spark, ["bread", "Milk", None, "milk", "cheese", "eggs"])
    second = reuse_representation(frame, first.stages, settings)
    assert (second.facts["embedded"], second.facts["cached"]) == (3, 2)
    assert spark.read.format("delta").load(str(folder)).count() == 4 + 3
    for cached, direct in zip(by_id(second.frame), by_id(first.stages[0].transform(frame)), strict=True):
        assert cached == pytest.approx(direct, abs=1e-5)


def test_text_that_changes_during_a_run_is_not_called_empty(spark, tmp_path):
    settings = RepresentationSettings(encoder=save_encoder(tmp_path / "tiny"), home=tmp_path, language="en")
    source = tmp_path / "text.txt"
    source.write_text("milk")
    result = represent(spark.read.text(str(source)).select(F.col("value").alias("text")), "text", settings)
    source.write_text("eggs")
    with pytest.raises(InputError, match="changed during the run"), explained():
        result.frame.collect()


def test_two_runs_can_start_one_cache_at_once(spark, tmp_path):
    settings = RepresentationSettings(encoder=save_encoder(tmp_path / "tiny"), home=tmp_path, language="en")
    with ThreadPoolExecutor() as threads:
        results = list(
            threads.map(lambda text: represent(table(spark, [text]), "text", settings), ["ab", "cd"])
        )
    first, second = (by_id(result.frame)[0] for result in results)
    assert len(first) == len(second) == 8
    assert first != second


def test_one_partition_is_spread_over_the_cores_in_order(spark):
    spread = Spread().transform(spark.range(100, 0, -1, 1))
    assert spread.rdd.getNumPartitions() == spark.sparkContext.defaultParallelism
    assert [tuple(row) for row in spread.collect()] == [(number,) for number in range(100, 0, -1)]
