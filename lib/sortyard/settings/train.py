"""Settings of `train`."""

from typing import Literal

from pydantic import Field

from sortyard.settings.base import ModelName, Names, Reading, Source, Uri


class TrainSettings(Reading):
    """Learn to give texts their labels, and register the model."""

    label: str = Field(description="the column of known labels")
    model: ModelName = Field(description="the name to register the model under")
    text: Names | None = Field(None, description="the columns to learn from; if not given, all with text")
    drop: Names = Field([], description="columns not to learn from")
    learner: str = Field("linear", description="linear or mllib-logistic")
    metric: Literal["accuracy", "macro_f1"] = Field(
        "accuracy", description="what to tune for; macro_f1 cares for small classes"
    )
    precision: float = Field(0.95, gt=0, lt=1, description="the share of `auto` rows that must be right")
    taxonomy: Source | None = Field(None, description="a table of `code`, `title` and `parent`")
    ledger: Uri | None = Field(None, description="also learn from the decisions of people in this ledger")
    edition: int | None = Field(None, ge=1, description="which of the ledger's editions the labels are in")
    promote: bool = Field(False, description="put the new version in use at once")
