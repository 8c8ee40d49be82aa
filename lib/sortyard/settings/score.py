"""Settings of `score`."""

from pydantic import Field

from sortyard.settings.base import Period, Reading, Writing


class ScoreSettings(Writing, Reading):
    """Give every row of a table a prediction, a confidence and a status."""

    model: str = Field(description="NAME for the version in use, NAME/3 or NAME@alias")
    period: Period | None = Field(None, description="write this period, and leave the others as they are")
