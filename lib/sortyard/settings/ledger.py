"""What the settings of the commands that work on a ledger share."""

from pydantic import Field

from sortyard.settings.base import Settings, Source, Uri


class OnLedger(Settings):
    """Settings of a command that needs a ledger."""

    ledger: Uri = Field(description="the ledger that `score --ledger` keeps")


class WithTaxonomy(Settings):
    """Settings of a command that can teach a ledger its valid codes."""

    taxonomy: Source = Field(None, description="a table of valid codes: `code`, with `title` or `parent`")
