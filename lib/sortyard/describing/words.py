"""Count the rows that use each word, in the whole table and in its largest classes."""

from dataclasses import dataclass, field

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.describing.counts import commonest
from sortyard.describing.plan import Plan
from sortyard.runtime.columns import constant
from sortyard.runtime.frames import local_frame
from sortyard.text.languages import detect_languages
from sortyard.text.limits import LONGEST_TEXT
from sortyard.text.stop_words import stop_words

MOST_CLASSES, _WORDS = 24, 10
_WORD = r"(?<![\p{L}\p{M}\p{N}&])\p{L}[\p{L}\p{M}\p{N}]{1,39}+(?:'\p{L}++)?(?![\p{L}\p{M}\p{N}])"


@dataclass(frozen=True)
class Words:
    languages: list[str] = field(default_factory=list)
    overall: dict[str, int] = field(default_factory=dict)
    by_class: dict[str, dict[str, int]] = field(default_factory=dict)


def frequent_words(rows: DataFrame, plan: Plan, classes: list[str]) -> Words:
    """Stop words, numbers and single letters do not count. `classes` come largest first."""
    if not (places := [list(plan.roles).index(name) for name in plan.worded]):
        return Words()
    text = F.substring(F.concat_ws(" ", *(F.col("cells")[at] for at in places)), 1, LONGEST_TEXT)
    texts, shown = rows.select(text.alias("text"), "class"), classes[:MOST_CLASSES]
    languages = detect_languages(texts, "text")
    stops = local_frame(({"value": word} for word in stop_words(languages)), "value string")
    words = F.array_distinct(F.regexp_extract_all(F.translate(F.lower("text"), "’", "'"), F.lit(_WORD), 0))
    place = F.nvl(F.call_function("array_position", constant(shown), F.col("class")), F.lit(0))
    uses = texts.select(place.alias("place"), F.explode(words).alias("value"))
    counts = uses.join(F.broadcast(stops), "value", "left_anti").groupBy("value", "place").count()
    # Each count goes to its class, numbered from 1, and to the whole table, numbered -1.
    twice = counts.withColumn("place", F.explode(F.array(F.col("place"), F.lit(-1))))
    found = commonest(twice.groupBy("value", "place").agg(F.sum("count").alias("count")), "place", _WORDS)
    return Words(languages, found.get(-1, {}), {name: found.get(at, {}) for at, name in enumerate(shown, 1)})
