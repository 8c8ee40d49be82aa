"""Number the words of a text for the CNN and the LSTM."""

from collections.abc import Iterator
from dataclasses import field

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.learners.networks.job import INPUT
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text import folding
from sortyard.text.inputs import TEXT

MOST_WORDS = 50_000
RAREST = 2  # rarer words teach the network what to do with unknown ones
LONGEST_SHAPE = 12
NO_WORDS = 1  # 0 is the padding; then come the shapes, and then the vocabulary
FIRST_WORD = 2 + folding.SYMBOL * LONGEST_SHAPE


class WordIds(Stage, Transformer):
    """Add `INPUT`: the ids of a text's first `tokens` words. `arrays["hashes"]` is the sorted vocabulary.

    An unknown word is known by its shape, such as eleven digits or five letters.
    """

    tokens: int = 80
    arrays: Arrays = field(default_factory=dict)

    @classmethod
    def learned(cls, rows: DataFrame, tokens: int) -> "WordIds":
        """The vocabulary is the words that most texts have."""

        def distinct(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                hashes, _, ends = _split(batch.column(0), tokens)
                texts = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
                counts = pd.DataFrame({"text": texts, "hash": hashes}).drop_duplicates().hash.value_counts()
                yield pa.record_batch({"hash": counts.index.to_numpy(), "texts": counts.to_numpy()})

        counted = rows.select(F.col(TEXT).cast("binary")).mapInArrow(distinct, "hash long, texts long")
        common = counted.groupBy("hash").agg(F.sum("texts").alias("texts")).where(F.col("texts") >= RAREST)
        found = common.orderBy(F.desc("texts"), "hash").limit(MOST_WORDS).collect()
        return cls(tokens=tokens, arrays={"hashes": np.sort(np.array([row.hash for row in found], np.int64))})

    @property
    def size(self) -> int:
        return FIRST_WORD + len(self.arrays["hashes"])

    def _transform(self, frame: DataFrame) -> DataFrame:
        vocabulary, tokens = self.arrays["hashes"], self.tokens

        def compute(texts: pd.Series) -> pd.Series:
            return pd.Series(word_ids(pa.array(texts, pa.large_binary()), vocabulary, tokens), dtype=object)

        ids = F.pandas_udf(compute, "array<int>")  # type: ignore[call-overload]
        return frame.withColumn(INPUT, ids(F.col(TEXT).cast("binary")))


def word_ids(texts: pa.Array, vocabulary: np.ndarray, tokens: int) -> list[np.ndarray]:
    """At least one id for each text."""
    hashes, shapes, ends = _split(texts, tokens)
    places = pd.Index(vocabulary).get_indexer(hashes)
    ids = np.where(places < 0, shapes, FIRST_WORD + places).astype(np.int32)
    nothing = np.array([NO_WORDS], np.int32)
    return [row if len(row) else nothing for row in np.split(ids, ends)[:-1]]


def _split(texts: pa.Array, tokens: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return _first_words(*folding.text_buffers(texts), folding.folding_table(), tokens)


@njit(cache=True, nogil=True)
def _first_words(
    offsets: np.ndarray, data: np.ndarray, table: np.ndarray, tokens: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hashes and shapes of all texts' first words in a row, and where each text's end."""
    characters, starts, hashes = folding.word_space(offsets)
    room = np.minimum(folding.MOST_GROWTH * np.diff(offsets), tokens).sum()
    found, shapes, ends = np.empty(room, np.uint64), np.empty(room, np.int32), np.zeros_like(offsets[1:])
    at = 0
    for row in range(len(ends)):
        count = folding.split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        for word in range(min(count, tokens)):
            kind, length = int(characters[starts[word]] >> 24), int(starts[word + 1] - starts[word])
            found[at], shapes[at] = hashes[word], 1 + (kind - 1) * LONGEST_SHAPE + min(length, LONGEST_SHAPE)
            at += 1
        ends[row] = at
    return found[:at].view(np.int64), shapes[:at], ends
