"""Settings of `cluster`."""

from typing import Literal

from pydantic import Field

from sortyard.settings.base import ModelName, Uri
from sortyard.settings.embed import EmbedSettings

Algorithm = Literal["smoothed", "kmeans", "bisecting", "agglomerative", "mllib-kmeans", "mllib-bisecting"]


class ClusterSettings(EmbedSettings):
    """Sort texts into topics that keep their ids from run to run."""

    model: ModelName = Field(description="the name that the topics are kept under; a rerun continues them")
    k: int | None = Field(None, ge=1, le=2000, description="the number of topics; by default it is chosen")
    algorithm: Algorithm = Field("smoothed", description="the clustering method")
    names: Uri | None = Field(None, description="a table with the columns cluster and name, or YAML")
    topics: Uri | None = Field(None, description="where the topics table goes; by default OUTPUT_topics")
    date: str | None = Field(None, description="the column of dates; by default one named date or year")
    title: str | None = Field(None, description="the column that names a document; by default title")
    fresh: bool = Field(False, description="cluster anew, then give ids to the topics that match old ones")
