"""Rules as Spark expressions, and what they did."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import groupby
from operator import and_
from typing import Any

from pyspark.errors import IllegalArgumentException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.cells import as_number, as_text
from sortyard.coding.rules import Match, Rule
from sortyard.errors import InputError, SettingsError
from sortyard.runtime.columns import constant
from sortyard.runtime.session import jvm
from sortyard.text.inputs import joined

MATCHED = "_sortyard_rules"
_WORD = r"\p{IsHan}|[\p{L}\p{M}&&[^\p{IsHan}]]+|\p{N}+|%"
_SPELLED_OUT = {"&amp;": "&", "ß": "ss", "æ": "ae", "œ": "oe"}


@dataclass(frozen=True)
class Matcher:
    """Rules applied to a table whose text is in the columns `inputs`."""

    rules: Sequence[Rule]
    inputs: Sequence[str]

    def mark(self, frame: DataFrame) -> DataFrame:
        """Add `MATCHED`: the places of the rules that a row matches, in order."""
        folded: dict[str | None, tuple[str, Column]] = {}

        def conditions(match: Match, column: str | None) -> Iterator[Column]:
            text = joined(frame, [column] if column else self.inputs)
            if match.words or match.all_words or match.without:
                name, _ = folded.setdefault(column, (f"{MATCHED}{len(folded)}", _words(text)))
                yield from _word_conditions(match, F.col(name))
            if match.pattern:
                jvm().java.util.regex.Pattern.compile(match.pattern)
                yield text.rlike(f"(?iU){match.pattern}")
            if match.equals:
                cell = F.coalesce(as_text(frame, column), F.lit("")) if column else F.trim(text)
                yield F.lower(cell).isin([value.strip().lower() for value in match.equals])
            if match.above is not None:
                yield as_number(frame, column or self.inputs[0]) > match.above
            if match.below is not None:
                yield as_number(frame, column or self.inputs[0]) < match.below

        places = []
        for place, rule in enumerate(self.rules):
            try:
                parts = [*(rule.columns or {}).items(), (None, rule)]
                met = reduce(and_, [each for column, match in parts for each in conditions(match, column)])
            except InputError as error:
                raise SettingsError(f"Rule {rule.name!r} cannot run.", str(error)) from None
            except IllegalArgumentException as error:
                cause = str(error).splitlines()[0]
                raise SettingsError(
                    f"Rule {rule.name!r} has a broken pattern: {cause}.", "Mend it."
                ) from None
            places.append(F.when(met, place).otherwise(-1))
        words = dict(folded.values())
        matched = F.array_remove(F.array(F.lit(-1), *places), -1)
        return frame.withColumns(words).withColumn(MATCHED, matched).drop(*words)

    def outcome(self, place: Column) -> tuple[Column, Column]:
        """The name of the rule at a place, and its code, which is null if it asks for review."""
        names, codes = ([getattr(rule, key) for rule in self.rules] for key in ("name", "code"))
        return F.get(constant(names), place), F.get(constant(codes), place)

    def tally(self, frame: DataFrame) -> dict[str, Any]:
        """Count the rows that each rule matches and comes first for, and those on which two disagree."""
        pairs = self.mark(frame).select(first_match().alias("first"), F.explode(MATCHED).alias("rule"))
        hits, first, conflicts = Counter[int](), Counter[int](), []
        for winner, place, rows in sorted(pairs.groupBy("first", "rule").count().collect()):
            hits[place] += rows
            first[place] += rows * (winner == place)
            if self.rules[winner].code != self.rules[place].code:
                conflicts.append(
                    {"rule": self.rules[winner].name, "over": self.rules[place].name, "rows": rows}
                )
        return {
            "rules": [
                {"name": r.name, "hits": hits[at], "first": first[at]} for at, r in enumerate(self.rules)
            ],
            "rule_conflicts": conflicts,
            "rules_never_matched": [rule.name for at, rule in enumerate(self.rules) if not hits[at]],
        }


def first_match() -> Column:
    return F.get(MATCHED, 0)


def overruled(results: Mapping[str, Column], rule: Column, code: Column) -> dict[str, Column]:
    """A model's results, with codes as text, after the rule that matched, if any did."""
    assigned = code.isNotNull()
    acts = assigned | (rule.isNotNull() & results["status"].isin("auto", "review"))
    by_rule = {"code": code, "confidence": F.lit(1.0)}
    ruled = {name: F.when(assigned, by_rule.get(name)).otherwise(value) for name, value in results.items()}
    return ruled | {
        "status": F.when(assigned, "auto").when(acts, "review").otherwise(results["status"]),
        "decided_by": F.when(acts, "rule").otherwise(results["decided_by"]),
        "rule": F.when(acts, rule),
    }


@cache
def _plain_letters() -> dict[str, str]:
    """Small Latin, Greek and Cyrillic letters without their accents, as the model folds them."""
    from sortyard.text.folding import fold_character

    points = (*range(0xE0, 0x250), *range(0x386, 0x500), *range(0x1E00, 0x1F00), *range(0x300, 0x370))
    folded = {chr(point): fold_character(chr(point)) for point in points if chr(point) == chr(point).lower()}
    return {letter: plain for letter, plain in folded.items() if plain != letter and len(plain) <= 1}


def _words(text: Column) -> Column:
    """A text's folded words, with one space around each."""
    letters = sorted(_plain_letters().items(), key=lambda pair: not pair[1])  # `translate` drops the last
    text = F.lower(text)
    for written, spelled in _SPELLED_OUT.items():
        text = F.replace(text, F.lit(written), F.lit(spelled))
    plain = F.translate(text, "".join(old for old, _ in letters), "".join(new for _, new in letters))
    return F.concat(F.lit(" "), F.array_join(F.regexp_extract_all(plain, F.lit(_WORD), 0), " "), F.lit(" "))


def _phrase(phrase: str) -> str:
    """A pattern that finds a word or phrase in `_words`. A final `*` leaves its ending open."""
    from sortyard.text.folding import DIGIT, IDEOGRAPH, LETTER, kind_of

    text = phrase.lower()
    for written, spelled in _SPELLED_OUT.items():
        text = text.replace(written, spelled)
    words: list[str] = []
    for kind, run in groupby(text.translate(str.maketrans(_plain_letters())), kind_of):
        word = "".join(run)
        words += [word] if kind in (LETTER, DIGIT) else [c for c in word if kind == IDEOGRAPH or c == "%"]
    return " ".join(map(re.escape, words)) + ("" if phrase.rstrip().endswith("*") else " ")


def _word_conditions(match: Match, words: Column) -> Iterator[Column]:
    def has_any(phrases: list[str]) -> Column:
        return words.rlike(f" (?:{'|'.join(map(_phrase, phrases))})")

    if match.words:
        yield has_any(match.words)
    yield from (has_any([phrase]) for phrase in match.all_words or ())
    if match.without:
        yield ~has_any(match.without)
