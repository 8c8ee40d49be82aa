"""Run an encoder in the JVM, with Spark NLP's `BertSentenceEmbeddings`."""

import json
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from tokenizers import Tokenizer

from sortyard.errors import SettingsError
from sortyard.runtime.jars import SPARK_NLP_ONNX
from sortyard.runtime.session import add_jars, jvm, session
from sortyard.text.encoders.checkpoint import Checkpoint
from sortyard.text.encoders.export import exported, graph_file
from sortyard.text.encoders.windows import Windows, pool
from sortyard.text.vectors import EMBEDDING, Vectors, vector_column

_THREADS = "spark.jsl.settings.onnx.intraOpNumThreads"
_WINDOWS, _PASSAGES, _DOCUMENTS, _ANNOTATIONS = (f"_sortyard_encoder{number}" for number in range(4))


def annotate(
    frame: DataFrame, text: Column, checkpoint: Checkpoint, pooling: str, windows: Windows
) -> DataFrame:
    """Add `EMBEDDING`. Each window is one Spark NLP document, because the annotator cuts long ones."""
    annotator = _annotator(session(nlp=True), checkpoint, pooling, windows.tokens)
    from sparknlp.base import DocumentAssembler

    def cut(texts: pd.Series) -> pd.Series:
        return texts.map(
            lambda each: [{"text": part, "tokens": size} for part, size in windows.passages(each)]
        )

    cut_column: Any = F.pandas_udf(cut, "array<struct<text: string, tokens: int>>")  # type: ignore[call-overload]
    passages = frame.withColumn(_WINDOWS, cut_column.asNondeterministic()(text)).withColumn(
        _PASSAGES,
        F.transform(_WINDOWS, lambda window: F.coalesce(window["text"], F.lit(""))),  # must be non-nullable
    )
    documents = DocumentAssembler().setInputCol(_PASSAGES).setOutputCol(_DOCUMENTS).transform(passages)
    vectors = vector_column(_pool_annotations, f"{_ANNOTATIONS}.embeddings", f"{_WINDOWS}.tokens")
    embedded = annotator.transform(documents).withColumn(EMBEDDING, vectors)
    return embedded.drop(_WINDOWS, _PASSAGES, _DOCUMENTS, _ANNOTATIONS)


def _pool_annotations(vectors: list[np.ndarray], tokens: list[np.ndarray]) -> Vectors:
    owners = [owner for owner, sizes in enumerate(tokens) for _ in sizes]
    given = [vector for of_text in vectors for vector in of_text if len(vector)]
    if len(given) != len(owners):  # the annotator logs ONNX Runtime's errors and carries on
        raise RuntimeError(f"Spark NLP gave {len(given)} vectors for {len(owners)} windows; see Spark's log.")
    return (
        pool(np.stack(given), owners, np.concatenate(tokens), len(tokens)) if owners else [None] * len(tokens)
    )


@lru_cache(maxsize=2)
def _annotator(spark: SparkSession, checkpoint: Checkpoint, pooling: str, tokens: int) -> Any:
    from sparknlp.annotator import BertSentenceEmbeddings

    tokenizer = json.loads(checkpoint.tokenizer.read_bytes())
    if "continuing_subword_prefix" not in tokenizer["model"] or "merges" in tokenizer["model"]:
        raise SettingsError(
            f"The Spark NLP engine reads WordPiece vocabularies only, and {checkpoint.name!r} has another kind.",
            "Leave out --engine, or choose a BERT, DistilBERT or MPNet model with --encoder.",
        )

    def write(folder: Path) -> None:
        (folder / "assets").mkdir(parents=True)
        (folder / "assets/vocab.txt").write_text("\n".join(_vocabulary(checkpoint)), encoding="utf-8")
        shutil.copyfile(graph_file(checkpoint, pooling), folder / "model.onnx")

    folder = exported(checkpoint, f"{pooling}-spark-nlp", write)
    add_jars(spark, SPARK_NLP_ONNX)
    spark.conf.set(_THREADS, spark.conf.get(_THREADS, spark.conf.get("spark.task.cpus", "1")) or "1")
    # The annotator prints as it loads, and standard output is kept for the summary.
    getattr(getattr(jvm().scala, "Console$"), "MODULE$").setOutDirect(jvm().System.err)
    return (
        BertSentenceEmbeddings.loadSavedModel(folder.as_uri(), spark)
        .setInputCols([_DOCUMENTS])
        .setOutputCol(_ANNOTATIONS)
        .setCaseSensitive(not (tokenizer["normalizer"] or {}).get("lowercase"))
        .setMaxSentenceLength(min(tokens, 512))
        .setBatchSize(1)  # it pads a batch to its longest text, and the graph has no mask
    )


def _vocabulary(checkpoint: Checkpoint) -> list[str]:
    """The word pieces by id, with the model's own end marks under the names that Spark NLP looks for."""
    tokenizer = Tokenizer.from_file(str(checkpoint.tokenizer))
    tokenizer.no_padding()
    pieces = [tokenizer.id_to_token(number) for number in range(tokenizer.get_vocab_size())]
    for number, mark in zip(tokenizer.encode("").ids, ("[CLS]", "[SEP]"), strict=True):
        pieces = [pieces[number] if piece == mark else piece for piece in pieces]
        pieces[number] = mark
    return pieces
