"""Settings of the commands that learn from a label."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sortyard.settings.base import Names, Settings
from sortyard.settings.representation import RepresentationSettings

Balance = Literal["none", "weights", "undersample", "smote"]
Preparation = Literal["auto", "none", "scale", "full"]
Selection = Literal["none", "correlation", "chi2"]
TextFeatures = Literal["words", "counts", "ngrams", "tfidf", "cbow", "skipgram", "sentence", "bert"]
Task = Literal["classification", "regression"]


class Columns(Settings):
    """Which columns to learn from, and what kind of label to learn."""

    text: Names | None = Field(None, description="the columns of text, which are joined")
    features: Names | None = Field(
        None, description="other columns to learn from; with neither this nor --text, all that are of use"
    )
    categories: Names = Field([], description="columns of numbers that stand for categories")
    drop: Names = Field([], description="columns not to learn from")
    task: Literal["auto", Task] = Field("auto", description="whether the label is a class or a quantity")


class Tuning(Settings):
    """What is the same for every learner of a comparison."""

    metric: Literal["accuracy", "macro_f1"] = Field(
        "accuracy", description="what a classifier aims for; macro_f1 cares for small classes"
    )
    keep: int = Field(1000, ge=1, description="the most features that --select keeps")
    smote_percent: int | None = Field(
        None, ge=1, description="how much SMOTE adds to a class; by default up to the largest's size"
    )
    smote_neighbours: int = Field(5, ge=1, description="the neighbours that SMOTE draws from")
    epochs: int | None = Field(None, ge=1, description="the most passes of a network over the rows")


class Method(Tuning, RepresentationSettings):
    """All that decides a fit, beside the rows."""

    learner: str = Field("auto", description="a learner of `compare`; auto picks among the usual ones")
    representation: TextFeatures = Field("words", description="how a text becomes features")  # type: ignore[assignment]
    vocabulary: int = Field(50_000, ge=1, le=1_000_000, description="the most words or pairs kept")
    select: Selection = Field("none", description="how to choose among the features")
    prepare: Preparation = Field(
        "auto", description="scale standardises numbers; full replaces outliers too; auto suits the learner"
    )
    balance: Balance = Field("none", description="what to do about small classes")


class Lesson(Method, Columns):
    """What to learn, from what, and how."""

    label: str = Field(description="the column of known labels")
    precision: float = Field(0.95, gt=0, lt=1, description="the share of `auto` rows that must be right")

    def method(self, **changes: str) -> Method:
        """The part that workers need."""
        return Method(**self.model_dump(include=set(Method.model_fields)) | changes)


class Splitting(Settings):
    """How a comparison splits the rows."""

    protocol: Literal["auto", "holdout", "kfold", "repeated", "loo", "group", "time", "training"] = Field(
        "auto", description="how to split the rows; auto suits the table's size"
    )
    folds: int = Field(5, ge=2, le=100, description="the number of folds, or of spans of time")
    repeats: int = Field(3, ge=1, le=100, description="how often --protocol repeated draws its folds")
    test_share: float = Field(0.2, gt=0, lt=1, description="the share of rows in a hold-out")
    group: str | None = Field(None, description="a column whose equal values stay on one side of a split")
    time: str | None = Field(None, description="a column of dates: later rows are predicted from earlier")

    @model_validator(mode="after")
    def _has_its_column(self) -> Self:
        if self.protocol in ("group", "time") and not getattr(self, self.protocol):
            raise ValueError(f"--protocol {self.protocol} needs its column: add --{self.protocol} COL.")
        if self.time and (self.group or self.protocol not in ("auto", "time")):
            raise ValueError("--time is a protocol of its own: leave out --group and --protocol.")
        return self
