"""Words from text, by Spark NLP's annotators. They need `session(nlp=True)`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import Stemmer as snowball
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from sparknlp.annotator import Normalizer, Stemmer, StopWordsCleaner, Tokenizer
from sparknlp.base import DocumentAssembler, Finisher

from sortyard.runtime.stages import Stage
from sortyard.text.stop_words import stop_words

_WORD_CHARACTERS = r"\p{L}\p{M}\p{N}"
_SHARED_STEMMERS = {"ms": "id"}  # Malay and Indonesian have the same affixes


def token_stages(text: str, output: str, languages: Sequence[str] = ("en",), stem: bool = True) -> list[Any]:
    """Pipeline stages from the `text` column to `output`, an array of lower-case words.

    A word is a run of letters, of any script, and digits. The stop words of all `languages` are
    dropped; the first language chooses the stemmer, if it has one. The annotations made on the
    way are dropped too.

    >>> Pipeline(stages=token_stages("text", "words", ["id"])).fit(frame).transform(frame)
    """
    main = languages[0] if stem and languages else None
    annotators = [
        Tokenizer().setTargetPattern(f"[{_WORD_CHARACTERS}]+"),
        Normalizer().setLowercase(True).setCleanupPatterns([f"[^{_WORD_CHARACTERS}]"]),
        StopWordsCleaner().setStopWords(stop_words(languages)).setCaseSensitive(True),
        *([Stemmer()] if main == "en" else []),
    ]
    columns = [f"{output}_step{number}" for number in range(len(annotators) + 1)]
    stages = [DocumentAssembler().setInputCol(text).setOutputCol(columns[0])]
    for annotator, source, target in zip(annotators, columns, columns[1:], strict=False):
        stages.append(annotator.setInputCols([source]).setOutputCol(target))
    stages.append(Finisher().setInputCols([columns[-1]]).setOutputCols([output]))
    if main and main != "en" and has_stemmer(main):
        stages.append(SnowballStemmer(column=output, language=main))
    return stages


def has_stemmer(language: str) -> bool:
    """Whether words of this language are stemmed."""
    try:
        _snowball(language)
    except KeyError:
        return False
    return True


def _snowball(language: str) -> Any:
    return snowball.Stemmer(_SHARED_STEMMERS.get(language, language), maxCacheSize=100_000)


class SnowballStemmer(Stage, Transformer):
    """Replace a column of words by their stems. Spark NLP's own stemmer knows English only."""

    column: str = "words"
    language: str = "id"

    def _transform(self, dataset: DataFrame) -> DataFrame:
        language = self.language

        def stems(texts: pd.Series) -> pd.Series:
            return texts.map(_snowball(language).stemWords)

        return dataset.withColumn(self.column, F.pandas_udf(stems, "array<string>")(self.column))  # type: ignore[call-overload]
