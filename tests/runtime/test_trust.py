"""A model's files cannot make Sortyard run code, and a URI's credentials go nowhere."""

import json

import pytest
from pyspark.ml import Pipeline

import sortyard
from sortyard.errors import ModelError, SettingsError, redacted
from sortyard.runtime.trust import check_model


def described(folder, content, file="metadata/part-00000"):
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(
        json.dumps({"class": "pyspark.ml.pipeline.PipelineModel", "paramMap": {}} | content)
    )


@pytest.mark.parametrize(
    ("content", "file"),
    [
        ({"class": "sortyard.runtime.journal.json"}, "stages/0/metadata/part-00000"),
        ({"class": "sortyard.nowhere.Stage"}, "stages/0/metadata/part-00000"),
        ({"class": "org.apache.spark.ml.feature.SQLTransformer"}, "stages/0/metadata/part-00000"),
        ({"class": "elsewhere.Stage"}, "metadata/another-name"),
        ({"paramMap": {"stageUids": ["a/../../b"]}}, "metadata/part-00000"),
    ],
)
def test_only_known_stages_within_the_folder_load(content, file, spark, tmp_path):
    described(tmp_path, {})
    check_model(tmp_path, "plain", tmp_path)
    described(tmp_path, content, file)
    with pytest.raises(ModelError, match="will not load"):
        check_model(tmp_path, "changed", tmp_path)


def test_a_tokenizer_may_hold_only_its_own_java_objects(spark, tmp_path):
    sortyard.session(nlp=True)
    from sortyard.text.tokens import token_stages

    frame = spark.sql("SELECT 'some words' AS text")
    Pipeline(stages=token_stages("text", "words")[:2]).fit(frame).save(str(tmp_path / "model"))
    check_model(tmp_path / "model", "plain", tmp_path)
    (rules,) = tmp_path.glob("**/fields/rules")
    dates = spark._jvm.java.util.ArrayList([spark._jvm.java.util.Date()])
    spark._jsc.parallelize(dates, 1).saveAsObjectFile(str(rules / "more"))
    with pytest.raises(ModelError, match=r"will not load.*fields/rules/more"):
        check_model(tmp_path / "model", "changed", tmp_path)


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3a://key:se/cr@et@bucket/table", "s3a://bucket/table"),
        ("https://token@tracking.example/api", "https://tracking.example/api"),
        ("postgresql+psycopg://me:secret@db:5432/runs", "postgresql+psycopg://db:5432/runs"),
        ("wasbs://box@account/table?sv=1&sig=secret", "wasbs://box@account/table"),
        ("hdfs://name:8020/people/a@b/2027-0?.csv", "hdfs://name:8020/people/a@b/2027-0?.csv"),
    ],
)
def test_credentials_are_taken_out_of_a_message(uri, shown):
    assert redacted(f"At {uri} it failed") == f"At {shown} it failed"


def test_a_uri_with_a_password_is_refused_before_hadoop_sees_it(home):
    with pytest.raises(SettingsError, match="credentials") as refusal:
        sortyard.ingest(input="madeup://me:secret@place/file.csv", output=home / "table", home=home)
    assert "secret" not in str(refusal.value)
