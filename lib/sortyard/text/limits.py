"""How much text a model that learns from labels will read."""

LONGEST_TEXT = 100_000  # bytes of UTF-8
