"""What the two encoders read: plain text, and its word pieces."""

import os
from dataclasses import field
from itertools import pairwise

import pandas as pd
import pyarrow as pa
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from tokenizers import Tokenizer

from sortyard.learners.networks.job import INPUT
from sortyard.learners.sharing import on_workers
from sortyard.runtime.stages import Arrays, Stage
from sortyard.text.encoders.windows import in_groups
from sortyard.text.folding import text_buffers
from sortyard.text.inputs import TEXT

PLAIN = "_sortyard_plain"


class PlainText(Stage, Transformer):
    """Add `PLAIN`: `TEXT` with HTML entities decoded and broken UTF-8 replaced."""

    def _transform(self, frame: DataFrame) -> DataFrame:
        def compute(texts: pd.Series) -> pd.Series:
            offsets, data = text_buffers(pa.array(texts, pa.large_binary()))
            return pd.Series([bytes(data[a:b]).decode(errors="replace") for a, b in pairwise(offsets)])

        plain = F.pandas_udf(compute, "string")  # type: ignore[call-overload]
        return frame.withColumn(PLAIN, plain(F.col(TEXT).cast("binary")))


class PieceIds(Stage, Transformer):
    """Add `INPUT`: the first `tokens` ids of `PLAIN`, its two end marks included.

    `arrays["tokenizer"]` is the bytes of a `tokenizer.json`.
    """

    tokens: int = 256
    lower_case: bool = False
    arrays: Arrays = field(default_factory=dict)

    def _transform(self, frame: DataFrame) -> DataFrame:
        tokenizer = on_workers(self, frame, _tokenizer)

        def compute(texts: pd.Series) -> pd.Series:
            encoded = map(tokenizer().encode_batch_fast, in_groups(texts.tolist()))
            return pd.Series([each.ids for group in encoded for each in group], dtype=object)

        ids = F.pandas_udf(compute, "array<int>")  # type: ignore[call-overload]
        return frame.withColumn(INPUT, ids(F.lower(PLAIN) if self.lower_case else PLAIN))


def _tokenizer(tokens: int, arrays: Arrays, **_: object) -> Tokenizer:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    tokenizer = Tokenizer.from_buffer(arrays["tokenizer"].tobytes())
    tokenizer.enable_truncation(tokens)
    return tokenizer
