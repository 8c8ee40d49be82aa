"""The folder of `make bundle`, moved to a machine with nothing else but Java and Python, and no network."""

import json
import os
import subprocess

import pytest

from cluster.processes import Process, machine
from cluster.services import QUICK_JAVA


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
