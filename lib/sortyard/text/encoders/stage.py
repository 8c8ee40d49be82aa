"""The pipeline stage of a pretrained encoder."""

from functools import partial
from typing import Self

from pyspark.ml import Transformer
from pyspark.sql import DataFrame

from sortyard.errors import ModelError, SettingsError
from sortyard.runtime.columns import col
from sortyard.runtime.stages import Stage
from sortyard.text.encoders.annotators import annotate
from sortyard.text.encoders.checkpoint import Checkpoint, find_checkpoint
from sortyard.text.encoders.export import FORMAT_VERSION, graph_file, int8_graph_file, ship, tokenizer_file
from sortyard.text.encoders.inference import encode
from sortyard.text.encoders.windows import Windows
from sortyard.text.vectors import EMBEDDING, vector_column


class Encoder(Stage, Transformer):
    """Add `EMBEDDING` to a table with a `text` column.

    The stage saves the encoder's name and a fingerprint of its files, not the weights.

    >>> Encoder.named("sentence-transformers/all-MiniLM-L6-v2", text="abstract").transform(frame)
    """

    text: str = "text"
    name: str = ""
    revision: str | None = None
    fingerprint: str = ""
    kind: str = "sentence"
    dimensions: int = 0
    pooling: str = "mean"
    tokens: int = 256
    windows: int | None = None
    engine: str = "openvino"

    @classmethod
    def named(
        cls,
        name: str,
        text: str = "text",
        kind: str = "sentence",
        tokens: int | None = None,
        windows: int | None = None,
        engine: str = "openvino",
    ) -> Self:
        """The encoder in a folder or on the hub. "sentence" pools as its makers do, "bert" by the mean."""
        checkpoint = find_checkpoint(name)
        longest = min(checkpoint.longest, 512) if engine == "spark-nlp" else checkpoint.longest
        if tokens and tokens > longest:
            raise SettingsError(
                f"--max-tokens is {tokens}, but {name!r} reads at most {longest} tokens at once.",
                "Lower it or leave it out: longer texts are pooled over windows.",
            )
        return cls(
            text=text,
            name=checkpoint.name,
            revision=checkpoint.revision,
            fingerprint=checkpoint.fingerprint,
            kind=kind,
            dimensions=checkpoint.config.get("hidden_size") or checkpoint.config.get("dim", 0),
            pooling="mean" if kind == "bert" else checkpoint.pooling,
            tokens=tokens or min(checkpoint.window, longest),
            windows=windows,
            engine=engine,
        )

    @property
    def space(self) -> str:
        """Names everything that decides a text's vector."""
        parts = (
            self.fingerprint,
            self.pooling,
            self.tokens,
            self.windows or "all",
            self.engine,
            FORMAT_VERSION,
        )
        return "-".join(map(str, parts))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        checkpoint, context = self._checkpoint(), dataset.sparkSession.sparkContext
        windows = Windows(
            ship(context, tokenizer_file(checkpoint)), self.tokens, self.windows, checkpoint.lower_case
        )
        if self.engine == "spark-nlp":
            return annotate(dataset, col(self.text), checkpoint, self.pooling, windows)
        export = int8_graph_file if self.engine == "openvino-int8" else graph_file
        compute = partial(encode, ship(context, export(checkpoint, self.pooling)), windows)
        return dataset.withColumn(EMBEDDING, vector_column(compute, col(self.text)))

    def _checkpoint(self) -> Checkpoint:
        checkpoint = find_checkpoint(self.name, self.revision)
        if checkpoint.fingerprint != self.fingerprint:
            raise ModelError(
                f"The files of the encoder {self.name!r} have changed since this model was made.",
                "Put the earlier files back, or fit a new model.",
            )
        return checkpoint
