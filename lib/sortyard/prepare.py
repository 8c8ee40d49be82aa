"""`python -m sortyard.prepare`: fetch the jars, compile the kernels and archive Java's classes."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Window
from pyspark.sql import functions as F

from sortyard.clustering.neighbours import largest_in_rows
from sortyard.coding.made_up import catalogue
from sortyard.errors import SortyardError
from sortyard.learners.linear.fitting import Problem
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.solver import Penalty
from sortyard.reuse.alignment import Document
from sortyard.reuse.boilerplate import Common
from sortyard.reuse.made_up import essays
from sortyard.reuse.meeting import QUERY, SOURCE, meet, scatter
from sortyard.reuse.prints import prints_of
from sortyard.reuse.stock import stock_of
from sortyard.reuse.words import words_of
from sortyard.runtime.jars import DELTA, S3, SPARK_NLP, SPARK_NLP_ONNX, jar_files, jar_folder
from sortyard.runtime.launching import archiving_classes
from sortyard.runtime.reading import read_table
from sortyard.runtime.writing import Destination
from sortyard.settings.base import Reading
from sortyard.text.encoders.checkpoint import find_checkpoint
from sortyard.text.folding import fingerprints
from sortyard.text.representations import DEFAULT_ENCODERS


def prepare() -> None:
    jar_files([*DELTA, *SPARK_NLP])
    examples = pd.DataFrame({"text": ["milk", "bread"], "label": [0, 1], "share": 1.0})
    Scorer(Problem(examples, 2).fit(Penalty(1.0)), 2)(pa.array(examples.text))
    fingerprints(pa.array(examples.text))
    largest_in_rows(np.eye(2, dtype=np.float32), 1)
    _compile_reuse()


def _use_spark(home: Path) -> None:
    """Load the classes that most commands need: CSV and Parquet, Arrow, a join, a window and Delta."""
    catalogue(50).to_csv(home / "titles.csv", index=False)
    titles = read_table(Reading(input=f"{home}/titles.csv", home=home)).frame
    Destination(f"{home}/titles.parquet", "score", False).write(titles)
    for source in ("titles.parquet", "scored"):
        rows = read_table(Reading(input=f"{home}/{source}", home=home)).frame.select("id", "title")
        last = rows.groupBy("title").agg(F.max("id").alias("last"))
        rank = F.rank().over(Window.partitionBy("last").orderBy("id"))
        rows = rows.join(last, "title").withColumn("rank", rank)
        passed = rows.mapInArrow(lambda batches: batches, rows.schema)
        Destination(f"{home}/scored", "score", False).write(passed)
    rows.toPandas()


def _compile_reuse() -> None:
    texts = essays(3).text.tolist()
    Document(texts[-1], stock_of(texts), Common()).passages(texts[0])
    documents = {name: np.arange(3) for name in ("key", "rank", "length")} | {
        "roles": np.full(3, QUERY | SOURCE, np.int32),
        "prints": [prints_of(words_of(text))[0].tobytes() for text in texts],
    }
    list(meet(pa.table(scatter(pa.record_batch(documents), 1, None)), 20, 200, 1))


def gather(encoders: list[str]) -> None:
    """Fetch all that a run might ask the internet for."""
    jar_files([*SPARK_NLP, *SPARK_NLP_ONNX, *S3])
    for name in encoders or DEFAULT_ENCODERS["sentence"]:
        find_checkpoint(name)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--offline",
        nargs="*",
        metavar="ENCODER",
        help="for another machine: fetch every jar, and these or the default encoders; archive nothing",
    )
    try:
        encoders = parser.parse_args().offline
        prepare()
        if encoders is None:
            with archiving_classes() as home:
                _use_spark(home)
        else:
            gather(encoders)
    except SortyardError as error:
        raise SystemExit(str(error)) from None
    print(f"Sortyard is ready. Its jars are in {jar_folder()}.")
