"""Keep each encoder's runnable files in the user's cache, and hand them to Spark's workers."""

import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import onnx
from filelock import FileLock
from google.protobuf.message import DecodeError
from platformdirs import user_cache_path
from pyspark import SparkContext
from safetensors import SafetensorError
from tokenizers import Tokenizer

from sortyard.errors import ModelError
from sortyard.text.encoders.checkpoint import Checkpoint
from sortyard.text.encoders.graph import add_pooling, build_graph
from sortyard.text.encoders.quantising import agreement, probes, quantised

# Raise this when a change here, in the graph or in the windows alters the vectors.
FORMAT_VERSION = 1
_LEAST_COSINE = 0.99
_COPY_AGAIN = "Copy the encoder again."


def _exported(checkpoint: Checkpoint, name: str, write: Callable[[Path], object]) -> Path:
    """Give a file named after the encoder's content, which `write` makes the first time."""
    path = user_cache_path("sortyard") / "encoders" / f"{checkpoint.fingerprint}-{FORMAT_VERSION}-{name}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=path.parent) as work:
            if not path.exists():
                write(Path(work, name))
                Path(work, name).rename(path)
    return path


def graph_file(checkpoint: Checkpoint, pooling: str) -> Path:
    """The encoder as an ONNX file: built from safetensors, or its makers' own, with pooling added."""

    def write(path: Path) -> None:
        weights = checkpoint.weights
        assert weights is not None
        try:
            model = (
                onnx.load(weights) if weights.suffix == ".onnx" else build_graph(weights, checkpoint.config)
            )
        except (KeyError, SafetensorError, DecodeError) as error:
            raise ModelError(
                f"{weights} is damaged or does not fit its config.json: {error!r}.", _COPY_AGAIN
            ) from error
        add_pooling(model, pooling)
        onnx.save(model, path)

    return _exported(checkpoint, f"{pooling}.onnx", write)


def int8_graph_file(checkpoint: Checkpoint, pooling: str) -> Path:
    """The graph with products of 8-bit integers, if the encoder bears them."""

    def write(path: Path) -> None:
        source = graph_file(checkpoint, pooling)
        tokenizer = Tokenizer.from_file(str(tokenizer_file(checkpoint)))
        fitted, unseen = (probes(tokenizer, checkpoint.longest, seed) for seed in range(2))
        onnx.save(quantised(source, fitted), path)
        if not (cosine := agreement(source, path, unseen)) >= _LEAST_COSINE:
            raise ModelError(
                f"8-bit integers change the vectors of {checkpoint.name!r} too much: "
                f"their mean cosine to the exact ones is {cosine:.3f}, under {_LEAST_COSINE}.",
                "Use --engine openvino.",
            )

    return _exported(checkpoint, f"{pooling}-int8.onnx", write)


def tokenizer_file(checkpoint: Checkpoint) -> Path:
    """The encoder's tokenizer, with no padding or truncation."""

    def write(path: Path) -> None:
        try:
            tokenizer = Tokenizer.from_file(str(checkpoint.tokenizer))
        except Exception as error:  # the library raises no narrower kind
            raise ModelError(f"{checkpoint.tokenizer} is not a tokenizer: {error}.", _COPY_AGAIN) from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        if len(tokenizer.encode("").ids) != 2:
            raise ModelError(
                f"The encoder {checkpoint.name!r} does not mark the start and end of a text as BERT does.",
                "Choose another with --encoder.",
            )
        tokenizer.save(str(path), pretty=False)

    return _exported(checkpoint, "tokens.json", write)


@cache
def ship(context: SparkContext, path: Path) -> str:
    """Send a file to the workers once, and give its name in `SparkFiles`."""
    context.addFile(str(path))
    return path.name
