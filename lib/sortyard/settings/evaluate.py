"""Settings of `evaluate`."""

from pydantic import Field

from sortyard.settings.base import Reading


class EvaluateSettings(Reading):
    """Measure a model on labelled rows, and write a report."""

    model: str = Field(description="NAME for the version in use, NAME/3 or NAME@alias")
    label: str | None = Field(None, description="the column of true labels, if not named as in training")
