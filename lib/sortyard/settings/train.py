"""Settings of `train`."""

from pydantic import Field

from sortyard.settings.base import ModelName, Reading, Source, Uri
from sortyard.settings.learning import Lesson


class TrainSettings(Lesson, Reading):
    """Learn to give texts or rows their labels, and register the model."""

    model: ModelName = Field(description="the name to register the model under")
    taxonomy: Source | None = Field(None, description="a table of `code`, `title` and `parent`")
    ledger: Uri | None = Field(None, description="also learn from the decisions of people in this ledger")
    edition: int | None = Field(None, ge=1, description="which of the ledger's editions the labels are in")
    promote: bool = Field(False, description="put the new version in use at once")
