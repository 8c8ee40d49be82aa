"""Settings of `compare`."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, TypeAdapter, field_validator

from sortyard.settings.base import Names, Reading
from sortyard.settings.cluster import Algorithm
from sortyard.settings.representation import RepresentationName, RepresentationSettings


def _listed(value: Any) -> Any:
    return TypeAdapter(Names).validate_python(str(value)) if isinstance(value, str | int) else value


Algorithms = Annotated[list[Algorithm], BeforeValidator(_listed)]
Counts = Annotated[list[Annotated[int, Field(ge=2, le=2000)]], BeforeValidator(_listed)]


class CompareSettings(RepresentationSettings, Reading):
    """Try representations, clustering methods and numbers of topics side by side."""

    text: Names = Field(min_length=1, description="the column of text, or several to join")
    subjects: str | None = Field(
        None, description="a column of known subjects to measure the clusters against"
    )
    representations: Names | None = Field(
        None, description="such as tfidf,bert,sentence=ENCODER; by default tfidf and --representation"
    )
    algorithms: Algorithms = Field(
        ["smoothed", "kmeans", "bisecting", "agglomerative"],
        min_length=1,
        description="the clustering methods",
    )
    k: Counts | None = Field(
        None, description="the numbers of topics; by default the chosen one, half and twice"
    )
    sample: int = Field(5000, ge=10, le=10_000, description="the most distinct texts to compare on")

    @field_validator("representations")
    @classmethod
    def _are_known(cls, entries: list[str] | None) -> list[str] | None:
        for name, _, encoder in (entry.partition("=") for entry in entries or []):
            if name not in (("sentence", "bert") if encoder else get_args(RepresentationName)):
                known = ", ".join(get_args(RepresentationName))
                raise ValueError(f"choose among {known}; only sentence and bert take =ENCODER")
        return entries
