"""Settings of `ingest`."""

from pydantic import Field

from sortyard.settings.base import Period, Reading, Writing


class IngestSettings(Writing, Reading):
    """Copy files into a Delta table, with codes and ids kept as text."""

    period: Period | None = Field(None, description="add the rows as this period, such as 2027-01")
