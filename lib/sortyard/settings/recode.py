"""Settings of `recode`."""

from pydantic import Field

from sortyard.settings.base import Source
from sortyard.settings.ledger import OnLedger, WithTaxonomy


class RecodeSettings(WithTaxonomy, OnLedger):
    """Move a ledger to a new edition of its classification."""

    mapping: Source = Field(description="a table of `old` and `new` codes; a split code has several rows")
