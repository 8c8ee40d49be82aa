"""Send a stage's state to each worker once, and keep what is built from it from task to task."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from pyspark.sql import DataFrame

Built = TypeVar("Built")


def state_of(stage: Any) -> dict[str, Any]:
    return {each.name: getattr(stage, each.name) for each in fields(stage)}


def on_workers(stage: Any, frame: DataFrame, build: Callable[..., Built]) -> Callable[[], Built]:
    """Give a function for tasks to call. `build` gets the stage's fields as keyword arguments."""
    if "_shared" not in vars(stage):
        stage._shared = frame.sparkSession.sparkContext.broadcast(state_of(stage))
    shared = stage._shared

    def built() -> Built:
        if "built" not in vars(shared):  # a worker keeps its broadcasts
            vars(shared)["built"] = build(**shared.value)
        return vars(shared)["built"]

    return built
