"""Titles scored a second, beside the peers and the limit, in one Spark.

    python benchmarks/scoring_speed.py DATA [--rows 4000000]

Every pipeline has an ecoicop model, reads the same Parquet files and writes Parquet, after a warm-up on
a tenth of the rows. Its time is the best of three turns, or of as many as start within 40 seconds of its own.

The peers write id, text, label and confidence, as does `four-columns`; `sortyard` writes all its result
columns. The limit is `sortyard` with the kernel taken out: each batch gets the first one's candidates.
`score` is the whole command in the running Spark: it also loads the model, writes Delta and logs the run.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import fasttext
import pandas as pd
import pyarrow as pa
from pyspark import cloudpickle
from pyspark.ml import PipelineModel
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import peers
import sortyard
from sortyard.learners.candidates import SCHEMA
from sortyard.runtime.batches import BatchFunction, append_columns, sized_batches
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading
from titles import write_titles

Scoring = Callable[[DataFrame], DataFrame]
FOUR_COLUMNS = ("id", "text", "prediction", "confidence")
PEER_COLUMNS = "id long, text string, label string, confidence float"


def with_results(model: PipelineModel) -> Scoring:
    return lambda frame: model.transform(frame).withColumn("model_version", F.lit(1))


def limit(model: PipelineModel, titles: DataFrame) -> Scoring:
    linear: Any = model.stages[0]
    sample = linear.transform(titles.limit(100_000)).select(*SCHEMA.names).toPandas()
    ready = [pa.array(sample[name]) for name in sample]

    def start() -> BatchFunction:
        return lambda batch: [column[: len(batch)] for column in ready]

    return lambda frame: with_results(PipelineModel(model.stages[1:]))(append_columns(frame, SCHEMA, start))


def mllib(rows: DataFrame) -> Scoring:
    model, confidence = peers.fit_mllib(rows), F.array_max(vector_to_array(F.col("probability")))
    return lambda frame: model.transform(frame).select("id", "text", "answer", confidence.alias("confidence"))


def scikit_learn(rows: pd.DataFrame) -> Scoring:
    shared = sortyard.session().sparkContext.broadcast(peers.fit_scikit_learn(rows))

    def score(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            scores = shared.value.decision_function(batch.text)
            yield batch.assign(
                label=shared.value.classes_[scores.argmax(axis=1)], confidence=scores.max(axis=1)
            )

    return lambda frame: frame.mapInPandas(score, PEER_COLUMNS)


def fast_text(rows: pd.DataFrame, path: str) -> Scoring:
    peers.fit_fasttext(rows).save_model(path)

    def score(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        # Kept on the module, so that a worker loads it once, in the warm-up.
        model = vars(fasttext).setdefault("loaded", cache(fasttext.load_model))(path)
        for batch in batches:
            labels, chances = peers.ask_fasttext(model, batch.text)
            yield batch.assign(label=labels, confidence=chances)

    return lambda frame: frame.mapInPandas(score, PEER_COLUMNS)


def in_turns(writes: dict[str, Callable[[DataFrame], object]], titles: DataFrame) -> dict[str, list[float]]:
    """The pipelines take turns, so that no one of them pays for the JVM's compiling."""
    times: dict[str, list[float]] = {name: [] for name in writes}
    for name in [*writes] * 3:
        if sum(times[name]) < 40:
            started = time.perf_counter()
            writes[name](titles)
            times[name].append(time.perf_counter() - started)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--only", nargs="+", help="the pipelines to time, after Sortyard's")
    options = parser.parse_args()
    cloudpickle.register_pickle_by_value(peers)
    coded = pd.read_parquet(options.data / "ecoicop/train.parquet", columns=["text", "label"])
    real = pd.concat([coded, pd.read_parquet(options.data / "ecoicop/test.parquet")]).text
    with tempfile.TemporaryDirectory() as work:
        write_titles(real, options.rows, Path(work, "titles"))
        write_titles(real, options.rows // 10, Path(work, "warm-up"))
        started = time.perf_counter()
        spark = sortyard.session(work)
        print(f"Starting Spark: {time.perf_counter() - started:.1f} s")
        sortyard.train(input=coded, text="text", label="label", model="ecoicop", home=work)
        model = sortyard.load_model("ecoicop", home=work)
        titles, warm_up = spark.read.parquet(f"{work}/titles"), spark.read.parquet(f"{work}/warm-up")
        row_bytes = read_table(Reading(input=titles)).row_bytes

        def writing(scoring: Scoring) -> Callable[[DataFrame], object]:
            def write(frame: DataFrame) -> None:
                with sized_batches(row_bytes):  # as `score` does; the peers get the same batches
                    scoring(frame).write.parquet(f"{work}/out", mode="overwrite")

            return write

        def command(frame: DataFrame) -> object:
            return sortyard.score(model="ecoicop", input=frame, output=f"{work}/delta", home=work)

        pipelines = {
            "sortyard": lambda: writing(with_results(model)),
            "four-columns": lambda: writing(lambda frame: model.transform(frame).select(*FOUR_COLUMNS)),
            "limit": lambda: writing(limit(model, titles)),
            "score": lambda: command,
            "mllib": lambda: writing(mllib(spark.createDataFrame(coded))),
            "fasttext": lambda: writing(fast_text(coded, f"{work}/fasttext.bin")),
            "scikit-learn": lambda: writing(scikit_learn(coded)),
        }
        names = ["sortyard", *(options.only or list(pipelines)[1:])]
        writes = {name: pipelines[name]() for name in names}
        for write in writes.values():
            write(warm_up.repartition(spark.sparkContext.defaultParallelism))
        times = in_turns(writes, titles)
    for name, runs in times.items():
        speed, ratio = options.rows / min(runs), min(runs) / min(times["sortyard"])
        each = ", ".join(f"{seconds:.1f}" for seconds in runs)
        print(f"{name:13} {speed:10,.0f} rows/s; Sortyard is {ratio:.2f}x ({each} s)")


if __name__ == "__main__":
    main()
