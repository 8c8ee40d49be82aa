"""k-means and bisecting k-means against MLlib's: same vectors, k and cores.

    python benchmarks/clustering_speed.py
    python benchmarks/clustering_speed.py --rows 2000000 --command --methods smoothed

The vectors are made up to resemble a sentence encoder's: unit length, around 400 overlapping subjects of
unequal size. Each side fits a cached table in its own column type, after a small warm-up fit, with its
default settings. The cost is the mean squared distance to the mean of the cluster that the model assigns.
With --command, the vectors are put in the cache under made-up texts, and the whole of `cluster` is timed.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml import clustering
from pyspark.ml.functions import array_to_vector
from pyspark.ml.stat import Summarizer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.geometry import unit
from sortyard.clustering.methods import METHODS
from sortyard.runtime.session import CORES, session
from sortyard.text.encoders.stage import Encoder
from sortyard.text.representations import DEFAULT_ENCODERS
from whole_command import measure

PEERS: dict[str, Any] = {"kmeans": clustering.KMeans, "bisecting": clustering.BisectingKMeans}
DIMENSIONS, SUBJECTS, ROWS_IN_FILE = 384, 400, 50_000


def made_up(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    shared = np.random.default_rng(0)
    spectrum = np.arange(5, DIMENSIONS + 5) ** -0.5
    subjects = shared.normal(size=(SUBJECTS, DIMENSIONS)) * spectrum
    weights = 1 / np.arange(10, SUBJECTS + 10)
    for batch in batches:
        random = np.random.default_rng(1 + batch[0][0].as_py())
        points = subjects[random.choice(SUBJECTS, len(batch), p=weights / weights.sum())]
        points = unit(points + 1.5 * random.normal(size=points.shape) * spectrum).astype(np.float32)
        starts = np.arange(len(batch) + 1, dtype=np.int32) * DIMENSIONS
        yield pa.record_batch({"id": batch[0], "features": pa.ListArray.from_arrays(starts, points.ravel())})


def cost(placed: DataFrame) -> float:
    """For unit vectors, one less the mean squared length of their clusters' means."""
    is_array = dict(placed.dtypes)["features"] != "vector"
    vectors = array_to_vector(F.col("features")) if is_array else F.col("features")
    rows = placed.groupBy("prediction").agg(F.count("*"), Summarizer.mean(vectors)).collect()
    return 1 - sum(size * mean.dot(mean) for _, size, mean in rows) / sum(row[1] for row in rows)


def fit(estimator: Any, table: DataFrame) -> tuple[float, float]:
    """Seconds to fit, and the cost."""
    table.cache().count()
    estimator.fit(table.limit(500))
    started = time.perf_counter()
    model = estimator.fit(table)
    seconds = time.perf_counter() - started
    found = cost(model.transform(table))
    table.unpersist()
    return seconds, found


def side_by_side(name: str, k: int, table: DataFrame) -> dict[str, float]:
    seconds, ours = fit(METHODS[name](k=k), table)
    vectors = table.select(array_to_vector(F.col("features")).alias("features"))
    peer_seconds, theirs = fit(PEERS[name](k=k, seed=0), vectors)
    times = {"seconds": seconds, "mllib_seconds": peer_seconds, "speed_ratio": peer_seconds / seconds}
    return times | {"cost": ours, "mllib_cost": theirs, "cost_ratio": ours / theirs}


def fill_cache(numbers: DataFrame, table: DataFrame, home: str) -> None:
    """Write the documents, and their vectors as if the default encoder had made them."""
    text = F.concat(F.lit("Document number "), "id")
    numbers.select("id", text.alias("text")).write.parquet(f"{home}/documents")
    space = Encoder.named(DEFAULT_ENCODERS["sentence"][0]).space
    vectors = table.select(F.sha2(text, 256).alias("text_hash"), F.col("features").alias("embedding"))
    vectors.write.format("delta").save(f"{home}/vectors/{space}")


def by_command(name: str, k: int, home: str) -> dict[str, Any]:
    places = {"input": f"{home}/documents", "output": f"{home}/{name}", "home": home}
    run = measure("cluster", text="text", id="id", model=name, algorithm=name, k=k, language="en", **places)
    return {
        "measured": str(run),
        "driver_heap": session(home).conf.get("spark.driver.memory"),
        "report_kb": Path(run.summary["report"]).stat().st_size // 1024,
        **{fact: run.summary[fact] for fact in ("rows", "empty", "k", "embedded")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--k", type=int, default=100)
    parser.add_argument("--methods", nargs="+", default=list(PEERS), choices=list(METHODS))
    parser.add_argument("--command", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        spark = session(home)
        numbers = spark.range(0, options.rows, 1, max(CORES, options.rows // ROWS_IN_FILE))
        table = numbers.mapInArrow(made_up, "id long, features array<float>")
        if options.command:
            fill_cache(numbers, table, home)
        else:
            table.drop("id").write.option("parquet.enable.dictionary", False).parquet(f"{home}/vectors")
        for name in options.methods:
            figures = (
                by_command(name, options.k, home)
                if options.command
                else side_by_side(name, options.k, spark.read.parquet(f"{home}/vectors"))
            )
            print(json.dumps({"method": name, "rows": options.rows, "cores": CORES, **figures}), flush=True)


if __name__ == "__main__":
    main()
