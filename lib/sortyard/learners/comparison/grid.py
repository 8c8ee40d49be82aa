"""The methods that a comparison's settings ask for, and the command that trains one of them."""

from itertools import product

from sortyard.errors import redacted
from sortyard.learners.examples import Examples
from sortyard.learners.material import ENCODED
from sortyard.learners.table import find_learner, settled
from sortyard.settings.base import Reading, command_line
from sortyard.settings.compare import CompareSettings
from sortyard.settings.learning import Columns, Method

VARIED = ("representation", "encoder", "select", "prepare", "balance")
_NOT_REPEATED = {"report", "overwrite", "rejects"}


def methods_of(settings: CompareSettings, learners: list[str], examples: Examples) -> list[Method]:
    """Every combination, once. What a learner has no use for stays at its default."""
    given = settings.model_dump(include=(settings.model_fields_set & set(Method.model_fields)) - set(VARIED))
    inputs, usual, methods = examples.inputs, Method().representation, list[Method]()
    entries = settings.representations or [
        settings.representation if "representation" in settings.model_fields_set else usual
    ]
    for entry, select, prepare, balance, name in product(
        entries, settings.select, settings.prepare, settings.balance, learners
    ):
        learner, (kind, _, encoder) = find_learner(name, examples.target.task), entry.partition("=")
        represented = inputs.text and (kind in learner.starts_from or not learner.text_only)
        encodes = (represented and kind in ENCODED) or "sentence" in learner.starts_from
        own = {
            "representation": kind if represented else usual,
            "encoder": (encoder or settings.encoder) if encodes else None,
            "select": "none" if learner.text_only else select,
            "prepare": prepare if inputs.numbers + inputs.dates and not learner.text_only else "auto",
            "balance": balance if balance in learner.balances else "none",
        }
        if (method := settled(learner, Method(**given | own))) not in methods:
            methods.append(method)
    return methods


def train_command(method: Method, settings: CompareSettings, examples: Examples) -> str:
    """What trains this method on the same columns."""
    learner, shared = (
        find_learner(method.learner, examples.target.task),
        {*Reading.model_fields, *Columns.model_fields},
    )
    flags = settings.model_dump(include={"label", *shared} - _NOT_REPEATED - {"input"}, exclude_defaults=True)
    flags |= method.model_dump(exclude_defaults=True, exclude=_NOT_REPEATED)
    flags |= {"task": learner.task, "drop": [*settings.drop, *filter(None, (settings.group, settings.time))]}
    if learner.text_only:
        flags |= {"text": examples.inputs.text, "features": None, "categories": None, "drop": None}
    if method.prepare == learner.prepare:
        del flags["prepare"]
    source = settings.input if isinstance(settings.input, str) else "SRC"
    return redacted(command_line("train", {"input": source, **flags, "model": "winner"}))
