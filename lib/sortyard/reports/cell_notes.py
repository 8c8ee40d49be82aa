"""Say which cells a model could not use."""

from collections.abc import Iterator, Mapping
from typing import Any

from sortyard.errors import tally


def cell_notes(facts: Mapping[str, Any]) -> Iterator[str]:
    if unseen := facts.get("unseen_categories"):
        yield f"These cells have a category that the model does not know: {tally(unseen)}."
    if unreadable := facts.get("unreadable_numbers"):
        yield f"These cells hold no number or date, and count as missing: {tally(unreadable)}."
