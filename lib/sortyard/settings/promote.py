"""Settings of `promote`."""

from pydantic import Field

from sortyard.settings.base import Settings


class PromoteSettings(Settings):
    """Put a version of a model in use."""

    model: str = Field(description="the version, as NAME/3 or NAME@alias")
