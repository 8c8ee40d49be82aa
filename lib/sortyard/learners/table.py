"""The learners by name. Each is imported only when chosen."""

from importlib import import_module
from typing import TYPE_CHECKING

from sortyard.errors import SettingsError, listing, suggestion

if TYPE_CHECKING:
    from sortyard.learners.classifier import Classifier

LEARNERS = {
    "linear": "sortyard.learners.linear.learner:LinearClassifier",
    "mllib-logistic": "sortyard.learners.mllib:MllibLogistic",
}


def find_learner(name: str) -> "type[Classifier]":
    if name not in LEARNERS:
        raise SettingsError(
            f"There is no learner {name!r}.", f"{suggestion(name, LEARNERS)}Choose from {listing(LEARNERS)}."
        )
    module, _, learner = LEARNERS[name].partition(":")
    return getattr(import_module(module), learner)
