"""Rows of unequal length, and the batches in which a network reads them."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from sortyard.learners.networks.job import INPUT

STEPS_SORTED_TOGETHER = 50
TOKENS_AT_ONCE = 4096


class Rows(NamedTuple):
    """Row `i` is `values[starts[i]:][:lengths[i]]`: token ids, or a vector. No row is empty."""

    values: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, lengths: np.ndarray) -> Self:
        return cls(values, np.cumsum(lengths, dtype=np.int64) - lengths, lengths)

    def padded(self, places: np.ndarray, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
        """These rows with zeros at the end, and the mask of what is not padding."""
        along = np.arange(self.lengths[places].max())
        mask = along < self.lengths[places, None]
        values = self.values[(self.starts[places, None] + along) * mask] * mask
        return torch.from_numpy(values).to(device), torch.from_numpy(mask).to(device)

    def shuffled(
        self, places: np.ndarray, steps: int, random: np.random.Generator, alike: bool
    ) -> list[np.ndarray]:
        """Exactly `steps` batches. Rows of `alike` length save padding, but skew batch normalisation."""
        batches = np.array_split(random.permutation(places), steps)
        for first in range(0, steps if alike else 0, STEPS_SORTED_TOGETHER):
            run = slice(first, first + STEPS_SORTED_TOGETHER)
            pool = np.concatenate(batches[run])
            # With the lengths blurred, classes that differ in length still meet in a batch.
            blurred = self.lengths[pool] * random.uniform(0.8, 1.2, len(pool))
            batches[run] = np.array_split(pool[np.argsort(blurred)], len(batches[run]))
        # Batch normalisation needs two rows.
        return [np.resize(batches[at], max(2, len(batches[at]))) for at in random.permutation(steps)]

    def by_length(self, places: np.ndarray) -> Iterator[np.ndarray]:
        """Batches of bounded size, longest rows first."""
        left = places[np.argsort(-self.lengths[places], kind="stable")]
        while len(left):
            tokens = self.lengths[left[0]] if self.values.dtype.kind == "i" else 1
            batch, left = np.split(left, [max(1, TOKENS_AT_ONCE // tokens)])
            yield batch


def spool(batches: Iterable[pa.RecordBatch]) -> tuple[Rows, pd.DataFrame]:
    """Keep `INPUT` in a mapped file, so that it need not fit in memory, and give the other columns."""
    parts = []
    with tempfile.TemporaryFile() as file:
        for batch in batches:
            values = batch[INPUT].flatten().to_numpy()
            file.write(values.tobytes())
            parts.append(batch.drop_columns(INPUT).append_column("length", batch[INPUT].value_lengths()))
        file.flush()
        facts = pa.Table.from_batches(parts).to_pandas()
        return Rows.of(np.asarray(np.memmap(file, values.dtype, "r")), facts.length.to_numpy()), facts
