"""What a small job costs: `score` on 1,000 titles through each interface, beside a bare Spark.

    python benchmarks/start_up.py DATA [--runs 3]

The bare Spark is a Python script that starts a session with Delta's jars from files and no web UI, reads the
same Parquet file and writes it as a new Delta table. Each figure is the median of runs that take turns.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from sortyard.runtime.jars import DELTA, jar_files
from sortyard.runtime.session import CATALOG, DEFAULTS
from whole_command import BIN, ENVIRONMENT, INTERFACES, line_of, measure

BARE = """
from pyspark.sql import SparkSession
spark = SparkSession.builder.config(map={spark}).getOrCreate()
spark.read.parquet({input!r}).write.format("delta").save({output!r} + "-bare")
"""


def lines(settings: dict[str, str]) -> dict[str, list[str | Path]]:
    spark = {name: DEFAULTS[name] for name in ("spark.sql.extensions", CATALOG)}
    spark |= {"spark.jars": ",".join(map(str, jar_files(DELTA))), "spark.ui.enabled": "false"}
    return {
        "bare Spark": [sys.executable, "-c", BARE.format(spark=spark, **settings)],
        **{way: line_of("score", way, settings | {"output": settings["output"] + way}) for way in INTERFACES},
        "--help": [BIN / "sortyard", "--help"],
        "a mistake in a flag": line_of("score", "command", settings | {"seed": "many"}),
    }


def seconds(line: list[str | Path], status: int) -> float:
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    if subprocess.call(line, env=ENVIRONMENT, stdout=quiet, stderr=quiet) != status:
        raise SystemExit(f"This failed: {line}")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    food, times = options.data / "ecoicop", dict[str, list[float]]()
    with tempfile.TemporaryDirectory() as home:
        settings = {"model": "food", "input": f"{home}/titles.parquet", "home": home}
        pd.read_parquet(food / "test.parquet")[["id", "text"]][:1000].to_parquet(settings["input"])
        measure("train", input=food / "train.parquet", text="text", label="label", model="food", home=home)
        for run in range(options.runs):
            for name, line in lines(settings | {"output": f"{home}/out{run}"}).items():
                time.sleep(0.5)  # the last JVM ends just after its Python
                times.setdefault(name, []).append(seconds(line, 2 if "mistake" in name else 0))
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"{name}: {median:.2f} s, {median / medians['bare Spark']:.2f} times the bare Spark")


if __name__ == "__main__":
    main()
