"""Examples, or rows to score, in NumPy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from sortyard.tabular.inputs import CATEGORIES, NUMBERS
from sortyard.text.inputs import TEXT
from sortyard.text.vectors import EMBEDDING

WORDS = "_sortyard_words"
READ = (TEXT, NUMBERS, CATEGORIES, WORDS, EMBEDDING)


@dataclass(frozen=True)
class Rows:
    """Each field has an entry for each row. `terms` holds a text's words or its encoder's vector.

    `unit` is what a bootstrap draws: the row's group or key.
    """

    text: np.ndarray
    terms: np.ndarray
    numbers: np.ndarray
    categories: np.ndarray
    label: np.ndarray
    share: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Rows":
        def column(*names: str, otherwise: object) -> np.ndarray:
            found = next((name for name in names if name in table), None)
            return table[found].to_numpy() if found else np.full(len(table), otherwise)

        def matrix(name: str, kind: type) -> np.ndarray:
            filled = name in table and len(table)
            return np.array(table[name].tolist(), kind) if filled else np.empty((len(table), 0), kind)

        terms = column(WORDS, EMBEDDING, otherwise=None)
        return cls(
            column(TEXT, "text", otherwise="").astype(object),
            np.fromiter(map(list, terms), object, len(terms)) if WORDS in table else terms,
            matrix(NUMBERS, float),
            matrix(CATEGORIES, object),
            column("label", otherwise=0),
            column("share", otherwise=1.0),
            column("group", "key", otherwise=np.arange(len(table))),
        )

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, places: np.ndarray | slice) -> "Rows":
        return Rows(*(column[places] for column in vars(self).values()))


def places_in(frame: DataFrame) -> dict[str, int]:
    """Where a frame has the working columns, for `rows_in`."""
    return {name: frame.columns.index(name) for name in READ if name in frame.columns}


def rows_in(batch: pa.RecordBatch, places: dict[str, int]) -> Rows:
    return Rows.of(pa.table({name: batch.column(at) for name, at in places.items()}).to_pandas())
