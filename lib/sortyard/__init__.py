"""Classify and cluster large text tables on Spark, Delta and MLflow.

Every command is a function here, and its `input` may be a DataFrame:

>>> sortyard.train(input="coded.csv", text="title", label="code", model="food")
>>> sortyard.score(model="food", input=titles, output="scored")["auto"]
"""

import os
from importlib import import_module
from typing import Any

from sortyard.errors import SortyardError
from sortyard.summary import Summary

__all__ = ["SortyardError", "Summary"]

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")  # the URL may hold a password
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_HELPERS = {"session": "sortyard.runtime.session", "load_model": "sortyard.runtime.registry"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and Spark's workers load only what they need."""
    if name in _HELPERS:
        return getattr(import_module(_HELPERS[name]), name)
    commands = import_module("sortyard.commands")
    if (command := name.replace("_", " ")) in commands.COMMANDS:
        return commands.function(command)
    raise AttributeError(f"module 'sortyard' has no attribute {name!r}")


def __dir__() -> list[str]:
    commands = import_module("sortyard.commands").COMMANDS
    return [*__all__, *_HELPERS, *(command.replace(" ", "_") for command in commands)]
