"""Install into a new environment, which needs the package index, then run the demo with no checkout."""

import json
import subprocess
import tomllib

import pytest

from cluster.processes import BARE_PYTHON, machine
from cluster.services import BIN, QUICK_JAVA, ROOT
from sortyard.runtime.jars import jar_folder


def uv(*arguments):
    subprocess.run([BIN / "uv", "--quiet", *arguments], check=True)


@pytest.mark.parametrize(("source", "versions"), [("wheel", "lowest-direct"), ("git", "highest")])
def test_the_demo_runs_after_installing(source, versions, tmp_path):
    """The wheel gets the oldest dependencies that the bounds allow, and the git URL the newest."""
    environment, own, wanted = tmp_path / "environment", tmp_path / "own", f"git+{ROOT.as_uri()}"
    own.mkdir()
    uv("venv", "--python", BARE_PYTHON, environment)
    if source == "wheel":
        uv("build", "--python", BARE_PYTHON, "--out-dir", tmp_path, ROOT)
        (wanted,) = tmp_path.glob("*.whl")
    direct = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bounded = [each for each in direct if ">=" in each and source == "wheel"]
    uv("pip", "install", "--python", environment / "bin/python", "--resolution", versions, wanted, *bounded)
    mounts = ["--unshare-net", "--bind", environment, environment, "--ro-bind", jar_folder(), "/opt/jars"]
    walls = machine(own, *mounts, SORTYARD_JARS="/opt/jars", SPARK_SUBMIT_OPTS=QUICK_JAVA)
    output = subprocess.check_output([*walls, environment / "bin/sortyard", "demo", "--json"])
    summary = json.loads(output)
    assert summary["train"]["linear"]["accuracy"] > 0.9
    assert "<svg" in (own / summary["report"].removeprefix("/tmp/")).read_text()
