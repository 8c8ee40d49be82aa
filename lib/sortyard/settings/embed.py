"""Settings of `embed`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import Names, Reading, Writing, flag
from sortyard.settings.representation import RepresentationSettings


class EmbedSettings(RepresentationSettings, Writing, Reading):
    """Write a vector of unit length for each text."""

    text: Names = Field(min_length=1, description="the column of text, or several to join")
    id: str = Field(description="the column that tells the rows apart")

    @model_validator(mode="after")
    def _encoder_is_used(self) -> Self:
        chosen = [name for name in ("encoder", "max_tokens", "windows") if getattr(self, name)]
        if chosen and self.representation not in ("sentence", "bert"):
            raise ValueError(
                f"{flag(chosen[0])} is for the representations sentence and bert, not {self.representation}."
            )
        return self
