"""Settings of `codes`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import Period, Writing
from sortyard.settings.ledger import OnLedger


class CodesSettings(Writing, OnLedger):
    """Write each product's code from the ledger: as it is now, or as it was for an earlier period."""

    period: Period | None = Field(None, description="the codes as `score` gave them out for this period")
    entry: int | None = Field(None, ge=1, description="the codes after this entry of the ledger")

    @model_validator(mode="after")
    def _has_one_moment(self) -> Self:
        if self.period and self.entry:
            raise ValueError("Give --period or --entry, not both.")
        return self
