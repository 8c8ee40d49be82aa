"""k-means and bisecting k-means against MLlib's: same vectors, k and cores.

    python benchmarks/clustering_speed.py
    python benchmarks/clustering_speed.py --rows 2000000 --alone --methods kmeans smoothed

The vectors are made up to resemble a sentence encoder's: unit length, around 400 overlapping subjects of
unequal size. Each side fits a cached table in its own column type, after a small warm-up fit, with its
default settings. The cost is the mean squared distance to the mean of the cluster that the model assigns.
With --alone, Sortyard's methods fit and place from Parquet, uncached, and MLlib is left out.
"""

import argparse
import json
import resource
import tempfile
import time
from collections.abc import Iterable, Iterator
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
        yield pa.record_batch({"features": pa.ListArray.from_arrays(starts, points.ravel())})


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


def alone(name: str, k: int, table: DataFrame) -> dict[str, Any]:
    started = time.perf_counter()
    model = METHODS[name](k=k).fit(table)
    fitted = time.perf_counter()
    sizes = model.transform(table).groupBy("prediction").count().collect()
    return {
        "fit_seconds": fitted - started,
        "place_seconds": time.perf_counter() - fitted,
        "placed": sum(size for cluster, size in sizes if cluster is not None),
        "clusters": len(sizes),
        "driver_heap": table.sparkSession.conf.get("spark.driver.memory"),
        "driver_python_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--k", type=int, default=100)
    parser.add_argument("--methods", nargs="+", default=list(PEERS), choices=list(METHODS))
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        spark = session(home)
        numbers = spark.range(0, options.rows, 1, max(CORES, options.rows // ROWS_IN_FILE))
        writer = numbers.mapInArrow(made_up, "features array<float>").write
        writer.option("parquet.enable.dictionary", False).parquet(f"{home}/vectors")
        for name in options.methods:
            measure = alone if options.alone else side_by_side
            figures = measure(name, options.k, spark.read.parquet(f"{home}/vectors"))
            print(json.dumps({"method": name, "rows": options.rows, "cores": CORES, **figures}), flush=True)


if __name__ == "__main__":
    main()
