"""Find an encoder's files, in a folder or on Hugging Face, and read how it is meant to be run."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import disable_progress_bars

from sortyard.errors import ModelError, listing
from sortyard.runtime.progress import step
from sortyard.text.encoders.architectures import ARCHITECTURES

_SAFETENSORS = "model.safetensors"
_ONNX = ("onnx/model.onnx", "model.onnx")
_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls"}
_LARGEST_GRAPH = 2**31 - 2**25  # an ONNX file is one protobuf message
_fetched: dict[tuple[str, str | None], "Checkpoint"] = {}
_CHOOSE_ANOTHER = "Choose another with --encoder."


@dataclass(frozen=True)
class Checkpoint:
    """An encoder's files on this machine. `revision` is the hub's commit, and None for a folder."""

    name: str
    folder: Path
    revision: str | None = None

    @cached_property
    def config(self) -> dict[str, Any]:
        return dict(self._json("config.json"))

    @property
    def tokenizer(self) -> Path:
        return self.folder / "tokenizer.json"

    @property
    def weight_names(self) -> tuple[str, ...]:
        """The files that the encoder could be run from, best first."""
        architecture = ARCHITECTURES.get(self.config.get("model_type", ""))
        plain = (
            architecture is not None
            and self.config.get(architecture.activation_key, "gelu") == "gelu"
            and self.config.get("position_embedding_type", "absolute") == "absolute"
        )
        return (_SAFETENSORS, *_ONNX) if plain else _ONNX

    @property
    def weights(self) -> Path | None:
        return next((path for name in self.weight_names if (path := self.folder / name).exists()), None)

    @property
    def longest(self) -> int:
        """The most tokens that the network can read at once."""
        architecture = ARCHITECTURES.get(self.config.get("model_type", ""))
        reserved = architecture.first_position if architecture else 0
        return int(self.config.get("max_position_embeddings", 512)) - reserved

    @property
    def window(self) -> int:
        """The number of tokens that its makers run it with."""
        stated = self._json("sentence_bert_config.json").get("max_seq_length")
        stated = stated or self._json("tokenizer_config.json").get("model_max_length")
        return int(min(stated or self.longest, self.longest))

    @property
    def lower_case(self) -> bool:
        return bool(self._json("sentence_bert_config.json").get("do_lower_case"))

    @property
    def pooling(self) -> str:
        """How a sentence encoder makes one vector of its tokens' states: "mean" or "cls"."""
        modules = {each["type"].rpartition(".")[2]: each["path"] for each in self._json("modules.json")}
        options = self._json(f"{modules['Pooling']}/config.json") if "Pooling" in modules else {}
        flagged = [key.removeprefix("pooling_mode_") for key, value in options.items() if value is True]
        modes = [mode for mode in flagged if mode != "include_prompt"] or [
            options.get("pooling_mode", "mean")
        ]
        if unknown := sorted(modules.keys() - _MODULES) or [each for each in modes if each not in _POOLINGS]:
            raise ModelError(
                f"The encoder {self.name!r} needs {listing(unknown)}, which Sortyard lacks.", _CHOOSE_ANOTHER
            )
        if len(modes) > 1:
            raise ModelError(f"The encoder {self.name!r} joins several poolings.", _CHOOSE_ANOTHER)
        return _POOLINGS[modes[0]]

    @property
    def fingerprint(self) -> str:
        """A digest of the weights, config and tokenizer: the same wherever the files lie."""
        files = [path for path in (self.weights, self.tokenizer, self.folder / "config.json") if path]
        digests = [_digest(path, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256("".join(digests).encode()).hexdigest()[:24]

    def _json(self, name: str) -> Any:
        path = self.folder / name
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise ModelError(f"{path} is not JSON: {error}.", "Copy the encoder again.") from error


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """Open the folder `name`, or else fetch the hub's model of that name."""
    folder = Path(name).expanduser()
    checkpoint = (
        Checkpoint(str(folder.resolve()), folder.resolve()) if folder.is_dir() else _fetch(name, revision)
    )
    if not checkpoint.config or not checkpoint.tokenizer.exists():
        raise ModelError(
            f"The encoder {name!r} lacks config.json or tokenizer.json.",
            "Save it with a current version of transformers, or choose another with --encoder.",
        )
    if checkpoint.weights is None:
        raise ModelError(
            f"The encoder {name!r}, of type {checkpoint.config.get('model_type')!r}, has none of "
            f"{listing(checkpoint.weight_names)}.",
            f"Sortyard runs {listing(ARCHITECTURES)} from safetensors and other types from ONNX; "
            "it never opens pickled weights. " + _CHOOSE_ANOTHER,
        )
    if checkpoint.weights.stat().st_size > _LARGEST_GRAPH:
        raise ModelError(f"The encoder {name!r} has more than 2 GB of weights.", _CHOOSE_ANOTHER)
    return checkpoint


def _fetch(name: str, revision: str | None) -> Checkpoint:
    """Download the settings, then the one weights file that will be run."""
    if (name, revision) in _fetched:
        return _fetched[name, revision]
    disable_progress_bars()
    try:
        with step(f"Finding the encoder {name}"):
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=["*.json"]))
            checkpoint = Checkpoint(name, folder, folder.name)
            for weights in checkpoint.weight_names:
                if checkpoint.weights is None:
                    snapshot_download(name, revision=revision, allow_patterns=[weights])
    except (OSError, HFValidationError) as error:
        raise ModelError(
            f"The encoder {name!r} is not a folder and could not be fetched from Hugging Face: "
            f"{str(error).strip().splitlines()[0].rstrip('.')}.",
            "Check the name. With no internet, copy the model's folder here and give its path as --encoder.",
        ) from error
    _fetched[name, revision] = _fetched[name, checkpoint.revision] = checkpoint
    return checkpoint


@cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
