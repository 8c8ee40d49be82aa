"""What earlier versions stored opens with the same results, and a newer format is refused by name."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from pyspark.ml import PipelineModel

import sortyard
from sortyard.errors import ModelError
from sortyard.runtime.stages import read_stage
from sortyard.runtime.trust import check_model


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name
)
def stored(request, spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_each_model_answers_as_it_did(spark, stored):
    models = sorted(stored.glob("models/*.json"))
    assert models
    for path in models:
        known, folder = json.loads(path.read_text()), path.with_suffix("")
        expected = pd.DataFrame(known["rows"]).drop(columns="alternatives", errors="ignore")
        own = check_model(folder, folder.name, stored)
        model = read_stage(folder) if own else PipelineModel.load(str(folder))
        scored = model.transform(spark.createDataFrame(expected[known["columns"]]))
        found = pd.DataFrame([row.asDict() for row in scored.collect()])[list(expected)]
        pd.testing.assert_frame_equal(
            found, expected, atol=2e-3, obj=folder.name
        )  # processors round differently


def test_the_ledger_gives_its_codes_and_takes_a_decision(stored, home):
    common = {"ledger": stored / "ledger", "home": home}
    sortyard.codes(output=home / "codes.csv", **common)
    before, found = (
        pd.read_csv(each / "codes.csv", dtype=str).set_index("id").sort_index() for each in (stored, home)
    )
    pd.testing.assert_frame_equal(found[list(before)], before)
    sortyard.review_import(input=pd.DataFrame({"id": before.index[-1:], "label": "05.10"}), **common)
    sortyard.codes(output=home / "later.csv", **common)
    assert (pd.read_csv(home / "later.csv").decided_by == "person").sum() == 3


def test_the_index_finds_a_copy_of_what_it_holds(stored, home):
    source = pd.read_parquet(stored / "essays.parquet").iloc[10:11]
    outputs = {"output": home / "reused.parquet", "passages": home / "passages"}
    sortyard.reuse(
        input=source.assign(id="copy"), text="text", id="id", index=stored / "index", home=home, **outputs
    )
    (found,) = pd.read_parquet(outputs["output"]).itertuples()
    assert (found.top_source, found.reused_share > 0.95) == (source.id.item(), True)


def test_a_newer_format_is_refused(stored, tmp_path):
    folder = shutil.copytree(stored / "models/linear", tmp_path / "model")
    file = next(folder.glob("stages/0*/metadata/part-*"))
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format": 99}))
    with pytest.raises(ModelError, match="format 99"):
        PipelineModel.load(str(folder))
