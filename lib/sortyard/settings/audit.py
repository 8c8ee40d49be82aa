"""Settings of `audit`."""

from sortyard.settings.ledger import OnLedger


class AuditSettings(OnLedger):
    """Report the precision of automatic coding from the audit samples, and how each period differed."""
