"""Give each column the role that it would have in a model, and gather the cells in a few arrays."""

from contextlib import suppress
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import find_columns
from sortyard.runtime.reading import Table
from sortyard.settings.describe import DescribeSettings
from sortyard.settings.learning import Columns
from sortyard.tabular.inputs import NUMBERS, Inputs
from sortyard.tabular.labels import find_task, label_commas, label_text
from sortyard.tabular.numbers import array_of
from sortyard.tabular.roles import Choice, choose_inputs


@dataclass(frozen=True)
class Plan:
    roles: dict[str, str]
    """In the table's order: text, number, date, category, class, quantity or left out."""
    left_out: dict[str, str]
    label: str | None
    measured: Inputs
    """The stage that reads `numbers`."""
    worded: tuple[str, ...] = ()
    """The columns whose words are counted."""

    @classmethod
    def of(cls, source: Table, settings: DescribeSettings) -> "Plan":
        frame = source.frame
        label = find_columns(frame, [settings.label])[0] if settings.label else None
        dropped, text = find_columns(frame, settings.drop), find_columns(frame, settings.text)
        if label in (*dropped, *text) or set(dropped) == set(frame.columns):
            raise InputError("--drop or --text names the label, or --drop every column.", "Name others.")
        inputs, left_out = _choose(frame, label, Columns(drop=dropped, categories=settings.categories))
        roles = dict.fromkeys(frame.columns, "left out")
        found = inputs.text, inputs.numbers, inputs.dates, inputs.categories
        for role, names in zip(("text", "number", "date", "category"), found, strict=True):
            roles |= dict.fromkeys(names, role)
        roles |= dict.fromkeys(text, "text")
        left_out = {name: reason for name, reason in left_out.items() if name not in text}
        if label:
            task = (
                find_task(frame, label, source.typed, bool(text))
                if settings.task == "auto"
                else settings.task
            )
            roles[label] = "class" if task == "classification" else "quantity"
        kept = {name: role for name, role in roles.items() if name not in dropped}
        numbers, dates = ([name for name in each if name not in text] for each in found[1:3])
        commas = [name for name in inputs.decimal_commas if name in numbers]
        measured = Inputs(numbers=numbers, dates=dates, decimal_commas=commas, day_first=inputs.day_first)
        if label and roles[label] == "quantity":
            commas = [*label_commas(frame, label, inputs), *commas]
            measured = replace(measured, numbers=[label, *numbers], decimal_commas=commas)
        worded = tuple(name for name in text or inputs.text if name in kept)
        return cls(kept, left_out, label, measured, worded)

    def named(self, *roles: str) -> list[str]:
        """The columns of the first role, then those of the next."""
        return [name for wanted in roles for name, role in self.roles.items() if role == wanted]

    def places(self, role: str) -> list[int]:
        return [at for at, each in enumerate(self.roles.values()) if each == role]

    def rows(self, frame: DataFrame) -> DataFrame:
        """`cells` has every column as trimmed text, null if blank. `class` is null without classes."""
        cells = F.transform(
            array_of(list(self.roles), "string"), lambda cell: F.nullif(F.trim(cell), F.lit(""))
        )
        numbers = F.col(NUMBERS) if self.measured.inputs else F.array()
        classes = [label_text(frame, name) for name in self.named("class")]
        return self.measured.pack(frame).select(
            cells.alias("cells"),
            numbers.cast("array<double>").alias("numbers"),
            F.substring(classes[0] if classes else F.lit(None), 1, 200).alias("class"),
        )


def _choose(frame: DataFrame, label: str | None, wishes: Columns) -> Choice:
    if {*wishes.drop, label} >= set(frame.columns):
        return Choice(Inputs(), {})
    with suppress(InputError):  # a table with nothing to learn from can still be described
        return choose_inputs(frame, label, wishes)
    return choose_inputs(frame, None, wishes, apart=[label] if label else [])
