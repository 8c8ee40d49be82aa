"""Cut texts into windows that an encoder can read, and pool the windows' vectors."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyspark import SparkFiles
from scipy import sparse
from tokenizers import Tokenizer

from sortyard.text.vectors import unit_rows

_CHARACTERS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Windows:
    """The rule: `tokens` to a window, its two end marks included, and at `most` so many to a text."""

    tokenizer_file: str
    tokens: int
    most: int | None = None
    lower_case: bool = False

    def ids(self, texts: Sequence[str | None]) -> Iterator[tuple[int, list[int]]]:
        """Each window as its text's position and its token ids."""
        encodings = _tokenizer(self.tokenizer_file).encode_batch_fast(self._cleaned(texts))
        for position, encoding in enumerate(encodings):
            first, *body, last = encoding.ids
            for start, end in self._spans(len(body)):
                yield position, [first, *body[start:end], last]

    def _cleaned(self, texts: Sequence[str | None]) -> list[str]:
        given = [text if text and not text.isspace() else "" for text in texts]
        return [text.lower() for text in given] if self.lower_case else given

    def _spans(self, count: int) -> list[tuple[int, int]]:
        room = self.tokens - 2
        return [(start, min(start + room, count)) for start in range(0, count, room)[: self.most]]


def pool(
    vectors: np.ndarray, owners: Sequence[int], tokens: Sequence[int] | np.ndarray, texts: int
) -> list[np.ndarray | None]:
    """Average each text's windows, at unit length and weighted by their tokens."""
    weights = np.asarray(tokens, np.float32) / np.linalg.norm(vectors, axis=1)
    sums = sparse.csr_array((weights, (owners, np.arange(len(owners)))), (texts, len(owners))) @ vectors
    return unit_rows(sums)


def in_groups(texts: Sequence[str | None]) -> Iterator[Sequence[str | None]]:
    """Runs of texts that are small enough to tokenise at once."""
    start, size = 0, 0
    for end, text in enumerate(texts, 1):
        size += len(text or "")
        if size >= _CHARACTERS_AT_ONCE or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


@lru_cache(maxsize=2)
def _tokenizer(file: str) -> Tokenizer:
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Spark gives each core a task already
    return Tokenizer.from_file(SparkFiles.get(file))
