"""What a ledger knows besides its decisions: its id columns, valid codes, periods and editions."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import InputError, listing

_DIGITS = {"tinyint": 2, "smallint": 4, "int": 9, "bigint": 18}
_SPELLINGS = {kind: rf"0|-?[1-9]\d{{0,{digits - 1}}}" for kind, digits in _DIGITS.items()}
_SPELLINGS |= dict.fromkeys(("float", "double"), r"-?(0|[1-9]\d{0,3})\.(0|\d{0,2}[1-9])")


@dataclass(frozen=True)
class Edition:
    """An edition of the classification that the ledger has left."""

    mapping: dict[str, list[str]]
    """Where each of its codes went in the next edition: to one code, to several, or to none."""
    source: str
    """A digest of the mapping as the user gave it."""
    models: list[str]
    """The MLflow runs of the models that scored under it."""
    ended: float
    rule_codes: dict[str, str]


@dataclass(frozen=True)
class Book:
    """The ledger's state after an entry. Editions count from 1, and entries too."""

    ids: list[str]
    inputs: list[str]
    """The columns whose text the ledger keeps."""
    code_type: str = "string"
    """The type of `prediction`: that of the labels, for as long as every valid code survives it."""
    codes: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    editions: list[Edition] = field(default_factory=list)
    periods: dict[str, int] = field(default_factory=dict)
    """In order of arrival, each with the entry at which its codes were given out."""
    has_rules: bool = False
    rule_codes: dict[str, str] = field(default_factory=dict)
    """The code that each rule gave when it last ran, by the rule's name."""
    decided: int = 0
    """The latest entry that added decisions."""

    @classmethod
    def of(cls, saved: dict[str, Any]) -> "Book":
        return cls(**{**saved, "editions": [Edition(**each) for each in saved["editions"]]})

    @property
    def edition(self) -> int:
        return len(self.editions) + 1

    @property
    def latest_period(self) -> str | None:
        return in_order(self.periods)[-1] if self.periods else None

    def is_past(self, period: str | None) -> bool:
        """Whether the ledger has a later period than this."""
        return period is not None and in_order({**self.periods, period: 0})[-1] != period

    def entry_of(self, period: str) -> int:
        if period not in self.periods:
            known = listing(in_order(self.periods)[::-1]) or "none"
            raise InputError(f"The ledger has no period {period!r}.", f"Its periods are: {known}.")
        return self.periods[period]

    def codes_of(self, edition: int) -> list[str]:
        return self.codes if edition == self.edition else list(self.editions[edition - 1].mapping)

    def moved(self, code: str | None, since: int, until: int | None = None) -> list[str]:
        """What a code of one edition has become in a later one, by default the current."""
        codes = [] if code is None else [code]
        for step in self.editions[since - 1 : (until or self.edition) - 1]:
            codes = list(dict.fromkeys(new for old in codes for new in step.mapping.get(old, [])))
        return codes

    def knowing(self, classes: Iterable[str], taxonomy: Taxonomy) -> "Book":
        """The book with these codes valid too, and the taxonomy's, except those above a code in use."""
        used = {*self.codes, *classes}
        above = {parent for code in used for parent in taxonomy.path(code)[:-1]}
        titles = self.titles | {code: title for code, title in taxonomy.titles.items() if title}
        codes = used | (set(taxonomy.titles) - above)
        kind = fitting_type(self.code_type, codes - set(self.codes))
        return replace(self, codes=sorted(codes), titles=titles, code_type=kind)

    def titled(self, code: str | None) -> str | None:
        """A code as a person would like to read it."""
        return f"{code} – {self.titles[code]}" if code in self.titles else code


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def fitting_type(kind: str, codes: Iterable[str]) -> str:
    """A type of labels, or text if one of these further codes would not come back from it as it is."""
    return kind if all(re.fullmatch(_SPELLINGS.get(kind, ""), code) for code in codes) else "string"


def in_order(periods: Iterable[str]) -> list[str]:
    """By date if all names start with a year, as `2027-9` or `2027-Q4` do; else in the order given."""
    names = list(periods)
    if not all(re.match(r"(19|20)\d\d", name) for name in names):
        return names
    return sorted(names, key=lambda name: [int(name[:4]), *map(int, re.findall(r"\d+", name[4:]))])
