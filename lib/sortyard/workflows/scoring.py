"""What the commands that run a registered model need to know of it."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame

from sortyard.errors import ModelError, listing
from sortyard.learners.ranking import Ranking
from sortyard.runtime.batches import sized_batches
from sortyard.runtime.reading import Table
from sortyard.runtime.registry import Version
from sortyard.tabular.inputs import Inputs

_BYTES_FOR_A_CLASS = 2


def require_kind(version: Version, user: str, *kinds: str) -> None:
    if version.kind not in kinds:
        raise ModelError(f"{version} is a {version.kind}.", f"{user} is for a {' or a '.join(kinds)}.")


def cells_of(model: PipelineModel) -> list[str]:
    """The columns that a model reads as numbers, dates or categories."""
    return model.stages[0].cells if isinstance(model.stages[0], Inputs) else []


def require_text(model: PipelineModel, version: Version, user: str) -> None:
    if cells := cells_of(model):
        raise ModelError(
            f"{user} is for a model of text alone, and {version} reads {listing(cells, 5)}.",
            "Train one with --text.",
        )


def batches_for(model: PipelineModel, source: Table) -> AbstractContextManager[None]:
    """Batches that leave room for a probability of each class, where the learner gives them all."""
    if not hasattr(model.stages[-1], "least_familiarity"):
        return nullcontext()
    classes = sum(stage.classes for stage in model.stages if isinstance(stage, Ranking))
    return sized_batches(source.row_bytes + _BYTES_FOR_A_CLASS * classes)


def strange_cells(model: PipelineModel, frame: DataFrame) -> dict[str, Any]:
    """By column, the cells that the model takes as missing although they are filled."""
    if not cells_of(model):
        return {}
    inputs, known = model.stages[0], model.stages[-2].categories
    return {
        "unseen_categories": inputs.unseen_categories(frame, known),
        "unreadable_numbers": inputs.unreadable_numbers(frame),
    }
