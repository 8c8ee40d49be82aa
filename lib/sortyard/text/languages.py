"""Find the languages of a collection."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.runtime.columns import col

_SAMPLE = 500
_CHARACTERS = 1000
_SURE = 0.5
_SMALLEST_SHARE = 0.03
_NEVER = ("pcm", "zxx")  # Nigerian Pidgin attracts informal English; "zxx" is "no language"


def detect_languages(frame: DataFrame, text: str) -> list[str]:
    """The codes of the languages in a column, most common first, judged on a sample.

    The sample is chosen by the texts' hashes, so partitioning does not change it.
    """
    starts = frame.select(F.substring(F.trim(col(text)), 1, _CHARACTERS).alias("start")).where("start != ''")
    sample = starts.orderBy(F.xxhash64("start")).limit(_SAMPLE)
    return languages_of([row.start for row in sample.collect()])


def languages_of(texts: Sequence[str]) -> list[str]:
    """Each text that is plainly in one language votes. Titles too short for that are read as one text."""
    identifier = _identifier()
    lowered = [text.lower() for text in texts if any(character.isalpha() for character in text)]
    votes = Counter(code for code, chance in map(identifier.classify, lowered) if chance > _SURE)
    if not votes:
        return [identifier.classify(" ".join(lowered))[0]] if lowered else ["en"]
    return [code for code, count in votes.most_common() if count >= _SMALLEST_SHARE * votes.total()]


@cache
def _identifier() -> LanguageIdentifier:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if code not in _NEVER])
    return identifier
