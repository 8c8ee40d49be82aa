"""Settings of `review import`."""

from pydantic import Field

from sortyard.settings.base import Reading, Source
from sortyard.settings.ledger import OnLedger, WithTaxonomy


class ReviewImportSettings(WithTaxonomy, Reading, OnLedger):
    """Record people's decisions in the ledger."""

    input: Source = Field(description="a file from `review export`, or any table of the ids and `label`")
    reviewer: str | None = Field(None, description="who decided, for rows with no `reviewer` of their own")
    again: bool = Field(False, description="apply decisions that were imported before and overruled since")
