"""Send a stage's arrays to each worker once, and keep what is built from them there."""

from collections.abc import Callable
from typing import Any, TypeVar

from pyspark.sql import DataFrame

from sortyard.runtime.stages import Arrays

Built = TypeVar("Built")


def on_each_worker(stage: Any, frame: DataFrame, build: Callable[[Arrays], Built]) -> Callable[[], Built]:
    """A function for tasks to call. A worker keeps its broadcasts from task to task, so it builds once."""
    if "_shared" not in vars(stage):
        stage._shared = frame.sparkSession.sparkContext.broadcast(stage.arrays)
    shared = stage._shared

    def built() -> Built:
        if "built" not in vars(shared):
            vars(shared)["built"] = build(shared.value)
        return vars(shared)["built"]

    return built
