"""Settings of `score`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import LocalPath, Names, Period, Reading, Uri, Writing


class ScoreSettings(Writing, Reading):
    """Give every row of a table a prediction, a confidence and a status."""

    model: str = Field(description="NAME for the version in use, NAME/3 or NAME@alias")
    period: Period | None = Field(None, description="write this period, and leave the others as they are")
    rules: LocalPath | None = Field(None, description="a YAML file of rules, which beat the model")
    ledger: Uri | None = Field(None, description="a table of decisions, so that each product is coded once")
    id: Names | None = Field(None, description="the columns that name a product, such as shop,sku")
    latest_by: str | None = Field(None, description="the column whose greatest value picks an id's text")
    rescore: bool = Field(False, description="let this model change the codes that models gave earlier")

    @model_validator(mode="after")
    def _has_a_ledger(self) -> Self:
        if self.ledger is None and (self.rescore or self.latest_by):
            raise ValueError("--rescore and --latest-by work on a ledger. Name one with --id and --ledger.")
        return self
