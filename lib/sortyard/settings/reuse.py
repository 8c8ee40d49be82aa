"""Settings of `reuse`."""

from typing import Self

from pydantic import Field, model_validator

from sortyard.settings.base import Period, Reading, Source, Uri, Writing


class ReuseSettings(Writing, Reading):
    """Find the text that documents share, with the passages as evidence."""

    text: str = Field(description="the column of text")
    id: str = Field(description="the column that tells the documents apart")
    passages: Uri | None = Field(None, description="where the passages go; by default OUTPUT_passages")
    against: Source | None = Field(None, description="look for sources in this table or index instead")
    against_text: str | None = Field(None, description="its column of text, if that has another name")
    against_id: str | None = Field(None, description="its column of ids, if that has another name")
    index: Uri | None = Field(None, description="a Delta table of earlier batches, which the input joins")
    date: str | None = Field(
        None, description="the column of dates; by default one named date or year, and '' for none"
    )
    common: int = Field(20, ge=2, le=1000, description="boilerplate is in more documents than this")
    period: Period | None = Field(None, description="write this period, and leave the others as they are")

    @model_validator(mode="after")
    def _has_one_kind_of_sources(self) -> Self:
        if self.against is not None and self.index:
            raise ValueError(
                "Give --index, which files the input, or --against, which can also read an index."
            )
        if self.against is None and (self.against_text or self.against_id):
            raise ValueError("--against-text and --against-id name columns of --against, which is not given.")
        return self
