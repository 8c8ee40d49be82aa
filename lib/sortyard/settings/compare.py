"""Settings of `compare`."""

from typing import Annotated, Any, Self, get_args

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from sortyard.settings.base import Names, Reading, flag
from sortyard.settings.cluster import Algorithm
from sortyard.settings.learning import (
    Balance,
    Columns,
    Preparation,
    Selection,
    Splitting,
    TextFeatures,
    Tuning,
)
from sortyard.settings.representation import MOST_WORDS, RepresentationName, RepresentationSettings


def _listed(value: Any) -> Any:
    return TypeAdapter(Names).validate_python(str(value)) if isinstance(value, str | int) else value


_SEVERAL = BeforeValidator(_listed), Field(min_length=1)
_OF_CLUSTERS = {"subjects", "algorithms", "k", "sample"}
_OF_ALL = {"text", "representations", *Reading.model_fields, *RepresentationSettings.model_fields}


class CompareSettings(Splitting, Tuning, RepresentationSettings, Columns, Reading):
    """Find the best learner for a label; with no label, the best clustering."""

    label: str | None = Field(None, description="the column to predict")
    learners: Names | None = Field(None, description="such as svm,knn; by default the quick ones")
    representations: Names | None = Field(
        None,
        description="such as tfidf,bert,sentence=ENCODER; by default words, or for clusters tfidf,sentence",
    )
    representation: TextFeatures = Field("sentence", description="one of --representations")  # type: ignore[assignment]
    vocabulary: int = Field(
        4000, ge=1, le=1_000_000, description="the most words kept; with --label 50000 unless given"
    )
    select: Annotated[list[Selection], *_SEVERAL] = Field(
        ["none"], description="any of none, correlation, chi2"
    )
    prepare: Annotated[list[Preparation], *_SEVERAL] = Field(
        ["auto"], description="any of auto, none, scale, full"
    )
    balance: Annotated[list[Balance], *_SEVERAL] = Field(
        ["none"], description="any of none, weights, undersample, smote"
    )
    positive: str | None = Field(
        None, description="the class whose precision and recall count; of two, the smaller by default"
    )
    subjects: str | None = Field(None, description="for clusters: known subjects to measure them against")
    algorithms: Annotated[list[Algorithm], *_SEVERAL] = Field(
        ["smoothed", "kmeans", "bisecting", "agglomerative"], description="for clusters: the methods"
    )
    k: Annotated[list[Annotated[int, Field(ge=2, le=2000)]], *_SEVERAL] | None = Field(
        None, description="for clusters: the numbers of topics; by default the chosen one, half and twice"
    )
    sample: int = Field(5000, ge=10, le=10_000, description="for clusters: the most distinct texts to use")

    @model_validator(mode="after")
    def _is_one_comparison(self) -> Self:
        if not (self.label or self.text):
            raise ValueError("Give --label to compare learners, or --text alone to compare clusterings.")
        given = self.model_fields_set
        if stray := given & _OF_CLUSTERS if self.label else given - _OF_CLUSTERS - _OF_ALL - {"label"}:
            raise ValueError(f"{flag(min(stray))} {'does not go with' if self.label else 'needs'} --label.")
        if not self.label and self.vocabulary > MOST_WORDS:
            raise ValueError(f"Without --label, --vocabulary is at most {MOST_WORDS}.")
        known = get_args(TextFeatures if self.label else RepresentationName)
        for name, _, encoder in (
            entry.partition("=") for entry in [self.representation, *(self.representations or [])]
        ):
            if name not in (("sentence", "bert") if encoder else known):
                raise ValueError(
                    f"--representations are {', '.join(known)}; only sentence and bert take =ENCODER."
                )
        return self
