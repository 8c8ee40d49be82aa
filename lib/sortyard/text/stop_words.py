"""Stop words by language."""

from collections.abc import Sequence

import stopwordsiso
from pyspark.ml.feature import StopWordsRemover

# Spark's lists hold function words only, so they are preferred to the broader Stopwords ISO.
_IN_SPARK = {
    "da": "danish",
    "de": "german",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
    "tr": "turkish",
}
# The Malay list of Stopwords ISO is the frequent words of news, such as "makanan" (food) and
# "kesihatan" (health). Malay gets the Indonesian list and these function words instead.
_MALAY = """
    apabila bahawa berbanding boleh daripada iaitu jua justeru kerana kesemua mahu mahupun malahan
    melainkan mengikut menerusi pelbagai sahaja samada sebarang selepas semasa sememangnya
    sesetengah sesebuah sesiapa tiada walau
"""


def stop_words(languages: Sequence[str]) -> list[str]:
    """The stop words of all these languages, given as ISO 639-1 codes. Spark must be running."""
    return sorted({word for language in languages for word in _of_language(language)})


def _of_language(language: str) -> list[str]:
    if language in _IN_SPARK:
        return StopWordsRemover.loadDefaultStopWords(_IN_SPARK[language])
    if language == "ms":
        return [*stopwordsiso.stopwords("id"), *_MALAY.split()]
    return list(stopwordsiso.stopwords(language))
