"""The folder of `make bundle`, moved to a machine with nothing else but Java and Python, and no network."""

import json
import os
import subprocess

import pytest

from cluster.processes import Process, machine
from cluster.services import MASTER, QUICK_JAVA, TRACKING


@pytest.fixture
def start(services):
    def run(line, conf=(), **variables):
        own = services.driver_folder(conf)
        walls = machine(own, "--bind", os.environ["BUNDLE"], "/opt/moved", **variables)
        script = f". /opt/moved/activate && export SPARK_SUBMIT_OPTS='{QUICK_JAVA}' && {line}"
        return Process([*walls, "bash", "-c", script], own / "log", stdout=subprocess.PIPE)

    return run


def test_the_demo_runs_offline(start, discreet):
    (summary,) = map(json.loads, start("sortyard demo --json").result())
    assert summary["train"]["linear"]["accuracy"] > 0.9


def test_spark_submit_ships_the_libraries_and_the_default_encoder_to_bare_workers(start, new_story, discreet):
    story = new_story("bundle")
    data, out = story.there.places["data"], story.there.places["out"]
    line = (
        f"spark-submit --master {MASTER} --properties-file spark.properties"
        ' --archives "$SORTYARD_BUNDLE/environment.tar.gz#environment" --jars "$SORTYARD_JARS/*aws*.jar"'
        f' "$SORTYARD_BUNDLE/jobs/cluster.py" --input {data}/2025.parquet --text abstract --id id --k 4'
        f" --model shipped --output {out}/placed --staging {out}/staging --json"
    )
    driver = start(line, {"spark.executorEnv.PYTHONPATH": "./environment"}, MLFLOW_TRACKING_URI=TRACKING)
    (summary,) = map(json.loads, driver.result())
    assert summary["encoder"] == "sentence-transformers/all-MiniLM-L6-v2"
    (placed,) = story.there.tables(f"read --output {out}/placed")
    subjects = {(row["id"].split("-")[1], row["cluster"]) for row in placed}
    assert len(subjects) == len({topic for _, topic in subjects}) == 4
