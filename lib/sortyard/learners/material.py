"""The examples in the forms that learners read. Nothing here is learned from the labels or the split."""

from functools import cached_property
from typing import Any, NamedTuple

from pyspark.ml import Pipeline
from pyspark.sql import DataFrame

from sortyard.learners.examples import Examples
from sortyard.learners.rows import WORDS, Rows
from sortyard.learners.table import find_learner
from sortyard.runtime.progress import step
from sortyard.runtime.session import session
from sortyard.settings.learning import Method
from sortyard.text.inputs import TEXT
from sortyard.text.languages import languages_of
from sortyard.text.vectors import EMBEDDING

ENCODED = ("sentence", "bert")


class Form(NamedTuple):
    """The examples after `stages`, which add `column` if they add any."""

    stages: list[Any]
    frame: DataFrame
    column: str = ""


class Material:
    """Tokenises or encodes the texts once, however many learners and folds want them so."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self._forms: dict[str, Form] = {}
        self._rows: dict[str, Rows] = {}

    def name(self, method: Method) -> str:
        """Equal for the methods that read the same form."""
        if (
            method.representation == "words"
            or not self.examples.inputs.text
            or find_learner(method.learner, self.examples.target.task).text_only
        ):
            return "plain"
        return f"{method.representation} {method.encoder}" if method.representation in ENCODED else "stems"

    def form(self, method: Method) -> Form:
        if (name := self.name(method)) not in self._forms:
            frame = self.examples.frame.withColumnRenamed("text", TEXT)
            self._forms[name] = Form([], frame) if name == "plain" else self._transformed(frame, method)
        return self._forms[name]

    def rows(self, method: Method) -> Rows:
        """The examples' `sample` in that form."""
        if (name := self.name(method)) not in self._rows:
            (_, frame, column), sample = self.form(method), self.examples.sample
            if column:
                with step("Reading the texts"):
                    added = self.examples.sampled(frame).select("row", column)
                    sample = sample.merge(added.toPandas(), "left", "row")
            self._rows[name] = Rows.of(sample)
        return self._rows[name]

    @cached_property
    def _languages(self) -> list[str]:
        return languages_of(self.examples.sample.text.head(500).str[:1000].tolist())

    def _transformed(self, frame: DataFrame, method: Method) -> Form:
        languages, cores = (
            method.language or self._languages,
            frame.sparkSession.sparkContext.defaultParallelism,
        )
        frame = frame.repartition(cores, "row") if self.examples.is_small else frame
        if method.representation in ENCODED:
            from sortyard.text.representations import represent

            encoded = represent(frame, TEXT, method, languages)
            return Form(encoded.stages, encoded.frame, EMBEDDING)
        return tokenised(frame, languages)


def tokenised(frame: DataFrame, languages: list[str]) -> Form:
    """Add `WORDS`: those of `TEXT`, stemmed and without stop words."""
    session(nlp=True)
    from sortyard.text.tokens import token_stages

    tokens = Pipeline(stages=token_stages(TEXT, WORDS, languages)).fit(frame.limit(0))
    return Form(tokens.stages, tokens.transform(frame), WORDS)
