"""Settings of `demo`."""

from sortyard.settings.base import Settings


class DemoSettings(Settings):
    """Make up a small catalogue, and take it from files to coded rows; then cluster abstracts."""
