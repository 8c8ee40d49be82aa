"""Vectors from a text's bag of words: counts, TF-IDF and mean word2vec vectors."""

from dataclasses import field
from functools import partial

import numpy as np
from pyspark.ml import Estimator, Model
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from sklearn.feature_extraction.text import CountVectorizer

from sortyard.errors import InputError
from sortyard.runtime.frames import held
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.vectors import EMBEDDING, Vectors, unit_rows, vector_column

_RAREST = 2  # a word in one text only says nothing about which texts are alike
_WORD2VEC_WORDS = 5_000_000
_WORD2VEC_PASS_WORDS = 2_000_000


class BagModel(Stage, Model):
    """Replace a column of words by `EMBEDDING`.

    `arrays["weights"]` has a number for each word of the vocabulary, or a vector.
    """

    words: str = "words"
    kind: str = "counts"
    vocabulary: list[str] = field(default_factory=list)
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        compute = partial(_weighted_bags, self.vocabulary, self.arrays["weights"])
        return dataset.withColumn(EMBEDDING, vector_column(compute, self.words)).drop(self.words)


class WordCounts(Stage, Estimator):
    """Counts of the `size` words that most texts have; with `idf`, weighted by ln((n + 1) / (df + 1)) + 1."""

    words: str = "words"
    size: int = 4000
    idf: bool = False

    def _fit(self, dataset: DataFrame) -> BagModel:
        # Every text also counts once under "", which is no word, so one pass gives n too.
        words = F.array_append(F.array_distinct(self.words), "")
        by_word = dataset.where(F.size(self.words) > 0).select(F.explode(words).alias("word")).groupBy("word")
        common = by_word.count().where(F.col("count") >= _RAREST).orderBy(F.desc("count"), "word")
        texts_with = {row["word"]: row["count"] for row in common.limit(self.size + 1).collect()}
        texts = texts_with.pop("", 0)
        if not texts_with:
            raise empty_vocabulary()
        rarity = rarities(texts, np.array(list(texts_with.values())))
        weights = (rarity if self.idf else np.ones_like(rarity)).astype(np.float32)
        return BagModel(
            words=self.words,
            kind="tfidf" if self.idf else "counts",
            vocabulary=list(texts_with),
            arrays={"weights": weights},
        )


class Word2Vec(Stage, Estimator):
    """Word vectors learned by gensim, on a sample of at most about five million words."""

    words: str = "words"
    skip_gram: bool = False
    dimensions: int = 100
    seed: int = 0

    def _fit(self, dataset: DataFrame) -> BagModel:
        vocabulary, vectors = word_vectors(self._sample(dataset), self.dimensions, self.skip_gram, self.seed)
        return BagModel(
            words=self.words,
            kind="skipgram" if self.skip_gram else "cbow",
            vocabulary=vocabulary,
            arrays={"weights": vectors},
        )

    def _sample(self, dataset: DataFrame) -> list[list[str]]:
        """Distinct texts, chosen and ordered by their hashes, so that partitioning changes nothing."""
        with held(dataset.select(F.col(self.words).alias("words")).distinct()) as texts:
            total = texts.agg(F.sum(F.size("words"))).collect()[0][0] or 1
            draw = F.pmod(F.xxhash64("words", F.lit(self.seed)), F.lit(2**40)) / 2**40
            return [
                row.words
                for row in texts.where(draw < _WORD2VEC_WORDS / total).orderBy(draw, "words").collect()
            ]


def rarities(texts: int, texts_with: np.ndarray) -> np.ndarray:
    """The inverse document frequency of words that are in so many of the texts."""
    return np.log((texts + 1) / (texts_with + 1)) + 1


def word_vectors(
    texts: list[list[str]], dimensions: int, skip_gram: bool, seed: int
) -> tuple[list[str], np.ndarray]:
    """The words that occur more than once, and their word2vec vectors."""
    from gensim.models import Word2Vec as Learner

    words = max(1, sum(map(len, texts)))
    passes = int(np.clip(_WORD2VEC_PASS_WORDS // words, 5, 50))  # small collections need more
    learner = Learner(vector_size=dimensions, sg=skip_gram, min_count=_RAREST, seed=seed, workers=1)
    learner.build_vocab(texts)
    if not len(learner.wv):
        raise empty_vocabulary()
    learner.train(texts, total_examples=len(texts), epochs=passes)
    return learner.wv.index_to_key, learner.wv.vectors


def word_counter(vocabulary: list[str]) -> CountVectorizer:
    """Its `transform` counts these words in lists of words."""
    return CountVectorizer(analyzer=list, vocabulary=vocabulary, dtype=np.float32)


def _weighted_bags(vocabulary: list[str], weights: np.ndarray, texts: list[np.ndarray]) -> Vectors:
    counts = word_counter(vocabulary).transform(texts)
    return unit_rows(counts.toarray() * weights if weights.ndim == 1 else counts @ weights)


def empty_vocabulary() -> InputError:
    return InputError(
        "The vocabulary is empty: apart from stop words, no word occurs in two texts.",
        "Check --text and --language, or use the representation `sentence`.",
    )
