"""What a small job costs: `score` on 1,000 titles through each interface, beside a bare Spark.

    python benchmarks/start_up.py DATA [--runs 3]

The bare Spark is a Python script that starts a session with Delta's jars from files and no web UI, reads the
same Parquet file and writes it as a new Delta table. Each figure is the median of runs that take turns.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from sortyard.runtime.jars import DELTA, jar_files
from sortyard.runtime.session import CATALOG, DEFAULTS

BIN, JOBS = Path(sys.executable).parent, Path(__file__).absolute().parents[1] / "jobs"
BARE = """
import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.config(map={}).getOrCreate()
spark.read.parquet("titles.parquet").write.format("delta").save(sys.argv[1])
"""
FUNCTION = "import sys, sortyard; sortyard.score(model='food', input='titles.parquet', output=sys.argv[1])"
FLAGS = ["--model", "food", "--input", "titles.parquet", "--output"]


def lines() -> dict[str, list[str | Path]]:
    """Each takes the output as its last argument."""
    settings = {name: DEFAULTS[name] for name in ("spark.sql.extensions", CATALOG)}
    settings |= {"spark.jars": ",".join(map(str, jar_files(DELTA))), "spark.ui.enabled": "false"}
    return {
        "bare Spark": [sys.executable, "-c", BARE.format(settings)],
        "sortyard score": [BIN / "sortyard", "score", *FLAGS],
        "sortyard.score()": [sys.executable, "-c", FUNCTION],
        "spark-submit jobs/score.py": [BIN / "spark-submit", JOBS / "score.py", *FLAGS],
        "sortyard --help": [BIN / "sortyard", "--help"],
        "a mistake in a flag": [BIN / "sortyard", "score", "--seed", "many", *FLAGS],
    }


def seconds(line: list[str | Path], folder: str, status: int = 0) -> float:
    """Until the process has ended; a JVM that it leaves behind is given time to end too."""
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    if subprocess.call(line, cwd=folder, env=environment, stdout=quiet, stderr=quiet) != status:
        raise SystemExit(f"This failed: {line}")
    taken = time.perf_counter() - started
    time.sleep(0.5)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    food, times = options.data.absolute() / "ecoicop", {name: list[float]() for name in lines()}
    with tempfile.TemporaryDirectory() as folder:
        pd.read_parquet(food / "test.parquet")[["id", "text"]][:1000].to_parquet(f"{folder}/titles.parquet")
        learning = ["--text", "text", "--label", "label", "--model", "food"]
        seconds([BIN / "sortyard", "train", "--input", food / "train.parquet", *learning], folder)
        for run in range(options.runs):
            for at, (name, line) in enumerate(lines().items()):
                times[name].append(seconds([*line, f"out-{run}-{at}"], folder, 2 if "mistake" in name else 0))
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.2f} s, {median / medians['bare Spark']:.2f} times the bare Spark")


if __name__ == "__main__":
    main()
