"""The classifiers that a user could pick instead, each with the best settings known for this data."""

import tempfile
from pathlib import Path
from typing import Any

import fasttext
import pandas as pd
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import IDF, CountVectorizer, IndexToString, RegexTokenizer, StringIndexer
from pyspark.sql import DataFrame
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from sortyard.runtime.session import CORES

PREFIX = "__label__"


def fit_scikit_learn(rows: pd.DataFrame, balanced: bool = False) -> Any:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    svm = LinearSVC(C=0.1, class_weight="balanced") if balanced else LinearSVC(C=0.5)
    return make_pipeline(make_union(words, characters), svm).fit(rows.text, rows.label)


def fit_fasttext(rows: pd.DataFrame) -> Any:
    rows = rows.sample(frac=1, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        lines = PREFIX + rows.label.astype(str).str.replace(" ", "~") + " " + _one_line(rows.text)
        Path(folder, "rows").write_text("\n".join(lines) + "\n", encoding="utf-8")
        options = {"epoch": 25, "lr": 0.5, "wordNgrams": 2, "minn": 3, "maxn": 5, "dim": 100}
        return fasttext.train_supervised(f"{folder}/rows", thread=CORES, verbose=0, **options)


def ask_fasttext(model: Any, texts: pd.Series) -> tuple[list[str], list[float]]:
    labels, chances = model.predict(_one_line(texts).tolist())
    return [each[0].removeprefix(PREFIX).replace("~", " ") for each in labels], [each[0] for each in chances]


def fit_mllib(rows: DataFrame) -> PipelineModel:
    """Adds `answer` and `probability`."""
    indexer = StringIndexer(inputCol="label", outputCol="index").fit(rows)
    stages: list[Any] = [
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"[^\p{L}\p{N}]+"),
        CountVectorizer(inputCol="words", outputCol="counts"),
        IDF(inputCol="counts", outputCol="features"),
        LogisticRegression(regParam=0.01, labelCol="index"),
        IndexToString(inputCol="prediction", outputCol="answer", labels=indexer.labels),
    ]
    return Pipeline(stages=stages).fit(indexer.transform(rows))


def _one_line(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.replace("\n", " ")
