"""For each kind of network: the stages that make its input, its shape, and the weights it starts from."""

from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame

from sortyard.errors import ModelError, listing
from sortyard.learners.networks.job import INPUT
from sortyard.learners.networks.model import VectorInput
from sortyard.learners.networks.pieces import PLAIN, PieceIds, PlainText
from sortyard.learners.networks.words import WordIds
from sortyard.runtime.stages import Arrays
from sortyard.settings.learning import Method
from sortyard.text.bags import word_vectors
from sortyard.text.encoders.architectures import ARCHITECTURES
from sortyard.text.encoders.checkpoint import find_checkpoint
from sortyard.text.encoders.export import graph_file, tokenizer_file
from sortyard.text.encoders.graph import read_weights
from sortyard.text.encoders.stage import Encoder
from sortyard.text.inputs import TEXT
from sortyard.text.languages import detect_languages
from sortyard.text.representations import DEFAULT_ENCODERS
from sortyard.text.spreading import Spread

STUDY_TOKENS = 80
WORD2VEC_WORDS = 8_000_000
WORD2VEC_SPREAD = 0.2


class Start(NamedTuple):
    stages: list[Any]
    shape: dict[str, Any]
    weights: Arrays
    chosen: dict[str, Any]


def of_words(method: Method, rows: DataFrame, width: int) -> Start:
    ids = WordIds.learned(rows, method.max_tokens or STUDY_TOKENS)
    shape, chosen = {"words": ids.size, "width": width}, {"vocabulary": len(ids.arrays["hashes"])}
    if method.representation not in ("cbow", "skipgram"):
        return Start([ids], shape, {}, chosen)
    sample = ids.transform(rows.orderBy("draw", "label").limit(max(1, WORD2VEC_WORDS // ids.tokens)))
    texts = [list(map(str, row[0])) for row in sample.select(INPUT).collect()]
    known, vectors = word_vectors(texts, width, method.representation == "skipgram", method.seed)
    table = np.zeros((ids.size, width), np.float32)
    table[list(map(int, known))] = vectors * WORD2VEC_SPREAD / vectors.std()
    return Start([ids], shape, {"embedding.weight": table}, chosen | {"started_from": method.representation})


def of_frozen_encoder(method: Method, rows: DataFrame) -> Start:
    encoder = _encoder(method, rows)
    stages = [Spread(), PlainText(), encoder, VectorInput(width=encoder.dimensions)]
    return Start(stages, {"width": encoder.dimensions}, {}, {"encoder": encoder.name})


def of_tuned_encoder(method: Method, rows: DataFrame) -> Start:
    encoder = _encoder(method, rows)
    checkpoint = find_checkpoint(encoder.name, encoder.revision)
    if checkpoint.weights is None or checkpoint.weights.suffix != ".safetensors":
        raise ModelError(
            f"The encoder {encoder.name!r} runs from ONNX, which cannot be fine-tuned.",
            f"Use the learner frozen-encoder, or safetensors of type {listing(ARCHITECTURES)}.",
        )
    graph_file(checkpoint, encoder.pooling)  # refuses weights that are damaged or incomplete
    weights = {f"encoder.{name}": array for name, array in read_weights(checkpoint.weights).items()}
    tokenizer = np.fromfile(tokenizer_file(checkpoint), np.uint8)
    pieces = PieceIds(
        tokens=encoder.tokens, lower_case=checkpoint.lower_case, arrays={"tokenizer": tokenizer}
    )
    return Start(
        [Spread(), PlainText(), pieces], {"config": checkpoint.config}, weights, {"encoder": encoder.name}
    )


def _encoder(method: Method, rows: DataFrame) -> Encoder:
    kind = "bert" if method.representation == "bert" else "sentence"
    english, multilingual = DEFAULT_ENCODERS[kind]
    name = method.encoder or (
        english if list(method.language or detect_languages(rows, TEXT)) == ["en"] else multilingual
    )
    return Encoder.named(name, PLAIN, kind, method.max_tokens, method.windows)
