"""What only a fresh process shows: the command, spark-submit, and a caller's own SparkSession."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sortyard.coding.made_up import catalogue

JOBS, BIN = Path(__file__).parents[1] / "jobs", Path(sys.executable).parent
OWN_SESSION = """
import json, mlflow, sortyard
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.ui.enabled", False).getOrCreate()
spark.createDataFrame([("cheddar 250g",)], ["title"]).createTempView("titles")
mlflow.set_tracking_uri("sqlite:///.sortyard/mlflow.db")
model = mlflow.spark.load_model("models:/products@champion")
summary = sortyard.score(model="products", input=spark.table("titles"), output="own")
prediction = model.transform(spark.table("titles")).head().prediction
print(json.dumps([type(model) is PipelineModel, prediction, summary["auto"]]))
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    catalogue(800).to_csv(folder / "coded.csv", index=False)
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }

    def run(*command):
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def trained(run):
    flags = "--input coded.csv --text title --label code --model products --json"
    return run(BIN / "spark-submit", JOBS / "train.py", *flags.split())


def test_spark_submit_trains_and_scores(run, trained):
    flags = "--model products --input coded.csv --output scored --json"
    scored = run(BIN / "spark-submit", JOBS / "score.py", *flags.split())
    assert trained["accuracy"] > 0.9
    assert scored["rows"] == scored["auto"] + scored["review"] == 800


def test_a_session_without_delta_loads_a_stock_model_and_writes_delta(run, trained):
    assert run(sys.executable, "-c", OWN_SESSION) == [True, "02.30", 1]


def test_the_command_launches_its_own_java_and_prints_only_the_summary(run, trained):
    flags = "--model products --input coded.csv --output scored.csv --json"
    assert run(BIN / "sortyard", "score", *flags.split())["rows"] == 800
