"""Settings of `review export`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import Period, Reading, Source, Uri, Writing
from sortyard.settings.ledger import OnLedger

MOST_ROWS = 100_000


class ReviewExportSettings(Writing, Reading, OnLedger):
    """Write a workbook of the products that most need a person, and a random sample of the automatic ones."""

    output: Uri = Field(description="the file for the reviewer: .xlsx or .csv")
    size: int = Field(1000, ge=0, le=MOST_ROWS, description="the most products in the targeted queue")
    audit: int = Field(
        200, ge=0, le=MOST_ROWS, description="the size of the random sample of `auto` products"
    )
    input: Source = Field(None, description="take only the products in this table, such as this month's")
    weight: str | None = Field(None, description="a column of --input, such as turnover, that adds urgency")
    period: Period | None = Field(None, description="this period of --input; else products decided in it")

    @model_validator(mode="after")
    def _has_weights(self) -> Self:
        if self.weight and self.input is None:
            raise ValueError("--weight is a column of the month's table. Name that table with --input.")
        return self
