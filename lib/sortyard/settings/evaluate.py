"""Settings of `evaluate`."""

from pydantic import Field

from sortyard.settings.base import Reading, Source


class EvaluateSettings(Reading):
    """Measure a model on labelled rows, and write a report."""

    model: str = Field(description="NAME for the version in use, NAME/3 or NAME@alias")
    label: str | None = Field(None, description="the column of true labels, if not named as in training")
    taxonomy: Source | None = Field(None, description="codes, titles and parents, if not the model's own")
