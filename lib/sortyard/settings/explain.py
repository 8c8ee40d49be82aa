"""Settings of `explain`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import Settings, Uri


class ExplainSettings(Settings):
    """Say why: a product's history of decisions, or the words and examples behind a title's prediction."""

    ledger: Uri | None = Field(None, description="the ledger that holds the product")
    product: str | None = Field(
        None, coerce_numbers_to_str=True, description="the product's id; several ids are joined as shop|sku"
    )
    model: str | None = Field(None, description="NAME for the version in use, NAME/3 or NAME@alias")
    title: str | None = Field(None, description="the text to explain")

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        about_product = self.ledger and self.product is not None and self.title is None
        if not about_product and not (self.model and self.title is not None and self.product is None):
            raise ValueError("Give either --ledger and --product, or --model and --title.")
        return self
