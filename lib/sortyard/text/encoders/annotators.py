"""Run an encoder in the JVM, with Spark NLP's `BertSentenceEmbeddings`.

The annotator's tokenizer knows WordPiece only, and differs from the makers' on some signs. So it is given
each window with the token ids written as words, and a vocabulary that maps each such word to its number.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from tokenizers import Tokenizer

from sortyard.runtime.jars import SPARK_NLP_ONNX
from sortyard.runtime.session import add_jars, jvm, session
from sortyard.text.encoders.checkpoint import Checkpoint
from sortyard.text.encoders.export import graph_file, ship, tokenizer_file
from sortyard.text.encoders.windows import Windows, in_groups, pool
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
        cuts: list[list[dict[str, Any]]] = []
        for group in in_groups(texts.tolist()):
            start = len(cuts)
            cuts += [[] for _ in group]
            for owner, (_, *ids, _) in windows.ids(group):
                cuts[start + owner].append({"text": " ".join(map(str, ids)), "tokens": len(ids)})
        return pd.Series(cuts, dtype=object)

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
    """Assemble the annotator from its parts.

    `loadSavedModel` ships every graph as "model.onnx", so it can load only one in a Spark session.
    """
    from sparknlp.annotator import BertSentenceEmbeddings

    tokenizer = Tokenizer.from_file(str(tokenizer_file(checkpoint)))
    add_jars(spark, SPARK_NLP_ONNX)
    spark.conf.set(_THREADS, spark.conf.get(_THREADS, None) or spark.conf.get("spark.task.cpus", None) or "1")
    java, graph = jvm(), graph_file(checkpoint, pooling)
    some, nothing = java.scala.Some, java.scala.Option.empty()
    # Spark NLP prints as it loads, and standard output is kept for the summary.
    getattr(getattr(java.scala, "Console$"), "MODULE$").setOutDirect(java.System.err)
    network = java.com.johnsnowlabs.ml.onnx.OnnxWrapper(
        some(ship(spark.sparkContext, graph)), some(str(graph))
    )
    annotator = BertSentenceEmbeddings()
    annotator._java_obj.setVocabulary(_vocabulary(tokenizer))
    annotator._java_obj.setModelIfNotSet(spark._jsparkSession, nothing, some(network), nothing)
    return (
        annotator.setInputCols([_DOCUMENTS])
        .setOutputCol(_ANNOTATIONS)
        .setCaseSensitive(True)
        .setMaxSentenceLength(tokens)
        .setBatchSize(1)  # it pads a batch to its longest text, and the graph has no mask
    )


def _vocabulary(tokenizer: Tokenizer) -> Any:
    """A Scala map of the ids, with the model's end marks under the names that Spark NLP uses."""
    pieces = {str(number): number for number in tokenizer.get_vocab().values()}
    pieces["[UNK]"] = 0  # required, and never looked up
    pieces |= dict(zip(("[CLS]", "[SEP]"), tokenizer.encode("").ids, strict=True))
    java = jvm()
    mapper = java.com.fasterxml.jackson.databind.ObjectMapper()  # one call, not one for each piece
    return java.PythonUtils.toScalaMap(
        mapper.readValue(json.dumps(pieces), java.java.util.HashMap._java_lang_class)
    )
