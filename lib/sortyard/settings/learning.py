"""Settings of the commands that learn from a label."""

from typing import Literal

from pydantic import Field

from sortyard.settings.base import Names, Settings
from sortyard.settings.representation import RepresentationSettings

Balance = Literal["none", "weights", "undersample", "smote"]
Preparation = Literal["auto", "none", "scale", "full"]
Selection = Literal["none", "correlation", "chi2"]
TextFeatures = Literal["counts", "ngrams", "tfidf", "cbow", "skipgram", "sentence", "bert"]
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
    representation: TextFeatures = Field("tfidf", description="how a text becomes features")  # type: ignore[assignment]
    vocabulary: int = Field(50_000, ge=1, le=1_000_000, description="the most words or pairs kept")
    select: Selection = Field("none", description="how to choose among the features")
    prepare: Preparation = Field(
        "auto", description="scale standardises numbers; full replaces outliers too; auto suits the learner"
    )
    balance: Balance = Field("none", description="what to do about small classes")
