"""The base of Sortyard's Spark ML stages: plain keyword options and arrays, saved without pickles."""

import json
import tempfile
from dataclasses import dataclass, field, fields
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self, dataclass_transform

import numpy as np
from pyspark.ml.param import Params
from pyspark.ml.pipeline import PipelineModel, PipelineSharedReadWrite
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
    MLWriter,
)
from safetensors.numpy import load_file, save_file

from sortyard.errors import ModelError
from sortyard.runtime.files import Location

FORMAT_VERSION = 1
METADATA, ARRAYS = "metadata/part-00000", "arrays.safetensors"
Arrays = dict[str, np.ndarray]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Stage(DefaultParamsReadable, DefaultParamsWritable):
    """Declare a stage's state as annotated fields with defaults; they become its keyword arguments.

    Fields are saved as JSON, except one named `arrays` (a dict of NumPy arrays), saved as safetensors.

    >>> class Shift(Stage, Transformer):
    ...     column: str = "x"
    ...     arrays: Arrays = field(default_factory=dict)
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        Params.__init__(self)  # type: ignore[arg-type]
        self._params: list[Any] | None = []  # or Spark would look for Params in every cached property

    def write(self) -> MLWriter:
        return _Writer(self)  # type: ignore[arg-type]

    @classmethod
    def read(cls) -> DefaultParamsReader[Self]:
        return _Reader(cls)


class _Writer(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        stage: Any = self.instance
        state = {each.name: getattr(stage, each.name) for each in fields(stage)}
        arrays = state.pop("arrays", None)
        extra = {"format": FORMAT_VERSION, "state": state, "has_arrays": bool(arrays)}
        metadata = self._get_metadata_to_save(stage, self.sc, extraMetadata=extra)
        (Location(path) / METADATA).write(f"{metadata}\n".encode())
        if arrays:
            with tempfile.TemporaryDirectory() as folder:
                local = str(Path(folder, "arrays"))
                save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, local)
                (Location(path) / ARRAYS).upload(local)


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        with tempfile.TemporaryDirectory() as folder:
            Location(path).download(folder)
            return read_stage(Path(folder))


def read_stage(folder: Path) -> Any:
    """Open a stage, or a pipeline of Sortyard's stages alone, from the local disk with no Spark job."""
    metadata = json.loads((folder / METADATA).read_bytes())
    if uids := metadata["paramMap"].get("stageUids"):
        inner = str(folder / "stages")
        paths = (
            PipelineSharedReadWrite.getStagePath(uid, at, len(uids), inner) for at, uid in enumerate(uids)
        )
        return PipelineModel([read_stage(Path(path)) for path in paths])._resetUid(metadata["uid"])
    if metadata["format"] > FORMAT_VERSION:
        raise ModelError(
            f"The model has format {metadata['format']}; this Sortyard reads up to {FORMAT_VERSION}.",
            "Upgrade Sortyard.",
        )
    arrays = {"arrays": load_file(folder / ARRAYS)} if metadata["has_arrays"] else {}
    return resolve_name(metadata["class"])(**metadata["state"], **arrays)._resetUid(metadata["uid"])
