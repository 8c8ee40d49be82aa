import json
from pathlib import Path

import numpy as np
import pytest

import sortyard
from sortyard.cli.main import main
from tiny_encoders import save_encoder

RECIPE = Path(__file__).parents[1] / "conf/embed.yaml"


def test_embed_keeps_every_row_and_a_rerun_pays_for_changed_text(spark, tmp_path, capsys):
    source, output = tmp_path / "in.csv", str(tmp_path / "out")
    source.write_text(
        "id,title,abstract\n007,Heart failure,The patients were treated with a new drug.\n08,,\n"
        "09,Cardiac disease,We gave the medicine to people with weak hearts.\n"
        "10,Football,The team won the cup after extra time.\n"
    )
    flags = ["embed", "--config", str(RECIPE), "--input", str(source), "--output", output, "--json"]
    flags += ["--home", str(tmp_path / "home")]
    assert main(flags) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [summary[key] for key in ("rows", "empty", "embedded", "dimensions")] == [4, 1, 3, 384]
    assert (summary["encoder"], summary["languages"]) == ("sentence-transformers/all-MiniLM-L6-v2", ["en"])
    written = spark.read.format("delta").load(output)
    assert written.dtypes == [("id", "string"), ("embedding", "array<float>"), ("status", "string")]
    rows = written.orderBy("id").collect()
    assert [(row.id, row.status) for row in rows] == [
        ("007", "ok"),
        ("08", "empty"),
        ("09", "ok"),
        ("10", "ok"),
    ]
    heart, cardiac, football = (np.array(row.embedding) for row in rows if row.embedding)
    assert heart @ heart == pytest.approx(1)
    assert heart @ cardiac > heart @ football + 0.3

    source.write_text(source.read_text().replace("won", "lost"))
    assert main(flags) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["embedded"], summary["cached"]) == (1, 2)


def test_an_id_named_like_a_result_is_kept(spark, tmp_path):
    frame = spark.createDataFrame([(1, "milk"), (2, None)], "status int, `my.text` string")
    output = str(tmp_path / "out.parquet")
    encoder = save_encoder(tmp_path / "tiny")
    summary = sortyard.embed(
        input=frame,
        text="my.text",
        id="status",
        output=output,
        encoder=encoder,
        engine="spark-nlp",
        home=tmp_path,
    )
    rows = spark.read.parquet(output).orderBy("status").collect()
    assert [(row.status, row.sortyard_status) for row in rows] == [(1, "ok"), (2, "empty")]
    assert "sortyard_status" in summary["notes"][0]


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ("a,milk\na,eggs", [], "Ids are repeated in 'id', such as 'a'"),
        ("a,milk\n,eggs", [], "have no id"),
        ("a,milk", ["--encoder", "./no/such/folder"], "could not be fetched"),
        ("a,milk", ["--language", "english"], "ISO 639"),
        ("a,milk", ["--representation", "tfidf", "--encoder", "x"], "--encoder is for"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(spark, tmp_path, capsys, rows, flags, message):
    (tmp_path / "in.csv").write_text(f"id,text\n{rows}\n")
    places = ["--input", str(tmp_path / "in.csv"), "--output", str(tmp_path / "out"), "--home", str(tmp_path)]
    assert main(["embed", "--text", "text", "--id", "id", *places, *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
