"""Coding rules as a user writes them in YAML."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from sortyard.errors import SettingsError, listing, suggestion
from sortyard.settings.base import read_yaml

MOST_RULES = 1_000


def _several(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _has_a_word(phrase: str) -> str:
    if not any(character.isalnum() for character in phrase):
        raise ValueError(f"{phrase!r} has no letter or digit; match it with a pattern")
    return phrase


Texts = Annotated[list[str], BeforeValidator(_several), Field(min_length=1)]
Words = Annotated[
    list[Annotated[str, AfterValidator(_has_a_word)]], BeforeValidator(_several), Field(min_length=1)
]


class Match(BaseModel):
    """Conditions on one text. All that are given must hold."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    words: Words | None = None
    all_words: Words | None = None
    without: Words | None = None
    pattern: Annotated[str, Field(min_length=1)] | None = None
    equals: Texts | None = None
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.model_fields_set - {"name", "code", "review"}:
            raise ValueError("it has no condition, such as `words`, `pattern` or `columns`")
        return self


def _match(value: Any) -> Any:
    return value if isinstance(value, dict) else {"equals": value}


class Rule(Match):
    """Its own conditions are on the model's text."""

    name: str = Field(min_length=1)
    columns: Annotated[dict[str, Annotated[Match, BeforeValidator(_match)]], Field(min_length=1)] | None = (
        None
    )
    code: Annotated[str, Field(min_length=1)] | None = None
    review: bool = False

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if self.review == (self.code is not None):
            raise ValueError("give either `code` or `review: true`")
        return self


class Rules(BaseModel):
    """A file of rules. The first that matches a row decides. `codes` are valid beside the model's."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rules: list[Rule] = Field(max_length=MOST_RULES)
    codes: Annotated[list[str], BeforeValidator(_several)] = []

    @classmethod
    def read(cls, path: Path) -> "Rules":
        content = read_yaml(path)
        try:
            found = cls.model_validate(content)
        except ValidationError as error:
            faults = [_explain(fault, content) for fault in error.errors()[:20]]
            raise SettingsError("\n".join(f"{path}: {fault}" for fault in faults)) from None
        if twice := [name for name, count in Counter(rule.name for rule in found.rules).items() if count > 1]:
            raise SettingsError(f"{path}: two rules are named {listing(twice)}.", "Rename one.")
        return found

    def check_codes(self, valid: Collection[str]) -> None:
        known = {*valid, *self.codes}
        faults = [
            f"Rule {rule.name!r} gives the unknown code {rule.code!r}. {suggestion(rule.code, known)}".strip()
            for rule in self.rules
            if rule.code and rule.code not in known
        ]
        if faults:
            remedy = "A code that is new to the model goes under `codes:` at the top of the file."
            raise SettingsError("\n".join(faults[:20]), remedy)


def _explain(fault: Mapping[str, Any], content: dict[str, Any]) -> str:
    place, message = list(fault["loc"]), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        known = Rule.model_fields if len(place) > 1 else Rules.model_fields
        message = f"there is no such key; the keys are {', '.join(known)}"
    subject = "the file"
    if place[0] == "rules" and len(place) > 1:
        rule = content["rules"][place[1]]
        named = isinstance(rule, dict) and rule.get("name")
        subject, place = f"rule {named!r}" if named else f"rule {place[1] + 1}", place[2:]
    keys = ".".join(key for key in place if isinstance(key, str))
    return f"{subject}{f', at `{keys}`' if keys else ''}: {message}."
