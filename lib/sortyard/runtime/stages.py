"""The base of Sortyard's Spark ML stages: plain keyword options and arrays, saved without pickles."""

import tempfile
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, dataclass_transform

import numpy as np
from pyspark.ml.param import Params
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
        self.saveMetadata(stage, path, self.sc, extraMetadata=extra)
        if arrays:
            with tempfile.TemporaryDirectory() as folder:
                local = str(Path(folder, "arrays"))
                save_file({name: np.asarray(array, order="C") for name, array in arrays.items()}, local)
                (Location(path) / "arrays.safetensors").upload(local)


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        metadata = self.loadMetadata(path, self.sc)
        if metadata["format"] > FORMAT_VERSION:
            raise ModelError(
                f"The model has format {metadata['format']}; this Sortyard reads up to {FORMAT_VERSION}.",
                "Upgrade Sortyard.",
            )
        state = metadata["state"]
        if metadata["has_arrays"]:
            with tempfile.TemporaryDirectory() as folder:
                local = str(Path(folder, "arrays"))
                (Location(path) / "arrays.safetensors").download(local)
                state["arrays"] = load_file(local)
        stage: Any = self.cls(**state)
        return stage._resetUid(metadata["uid"])
