"""The one text that a model reads from a user's columns."""

from collections.abc import Iterator, Sequence
from dataclasses import field

import pandas as pd
import pyarrow as pa
from pyspark.ml import Transformer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import LongType

from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.stages import Stage
from sortyard.runtime.workers import settle

TEXT = "_sortyard_text"


def joined(frame: DataFrame, inputs: Sequence[str]) -> Column:
    """The input columns as one text, with a space between them; empty where all are null."""
    return F.concat_ws(" ", *(col(name).cast("string") for name in find_columns(frame, inputs)))


def as_inputs(texts: DataFrame, inputs: Sequence[str]) -> DataFrame:
    """Undo `joined`: a frame of a model's input columns that gives the model the column `text`."""
    cells = [F.col("text"), *[F.lit(None).cast("string")] * (len(inputs) - 1)]
    others = [col(name) for name in texts.columns if name != "text"]
    return texts.select(*map(Column.alias, cells, inputs), *others)


def fingerprint(text: Column) -> Column:
    """A number shared by texts that differ only in case, accents, entities or spacing; 0 for no words."""

    def compute(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        from sortyard.text.folding import fingerprints

        for batch in batches:
            yield pd.Series(fingerprints(pa.array(batch, pa.large_binary())))
        settle()

    return F.pandas_udf(compute, LongType())(text.cast("binary"))  # type: ignore[call-overload]


class TextInput(Stage, Transformer):
    """Add the working column `TEXT`, cut to `longest` characters if that is set."""

    inputs: list[str] = field(default_factory=list)
    longest: int | None = None

    def _transform(self, frame: DataFrame) -> DataFrame:
        text = joined(frame, self.inputs)
        return frame.withColumn(TEXT, F.substring(text, 1, self.longest) if self.longest else text)
