"""What a run of `cluster` inherits from the runs before it: settings, ids, names and the model."""

from dataclasses import dataclass
from typing import Any, Self

from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.fitting import Earlier
from sortyard.clustering.mllib import AsVector
from sortyard.clustering.models import CentresModel
from sortyard.clustering.sample import KEY, Sample
from sortyard.clustering.topics import Topics
from sortyard.errors import InputError, listing
from sortyard.runtime.registry import Version, load_version, version_in_use
from sortyard.runtime.tracking import Store
from sortyard.settings.cluster import ClusterSettings
from sortyard.text.inputs import TEXT
from sortyard.text.representations import Representation, reuse_representation
from sortyard.text.vectors import EMBEDDING
from sortyard.workflows.topic_names import read_names

KIND = "clustering"
_READING_STAGES = 2  # `Spread` and `TextInput` come before the representation
_OF_ONE_REPRESENTATION = ("encoder", "engine", "max_tokens", "windows", "vocabulary")


@dataclass(frozen=True)
class Succession:
    """The version in use under a name, if any. `settings` are the run's, with its gaps filled from there."""

    settings: ClusterSettings
    given_names: dict[str, str]
    version: Version | None = None
    model: PipelineModel | None = None
    next_id: int = 1
    next_version: int = 1

    @classmethod
    def of(cls, settings: ClusterSettings) -> Self:
        names = read_names(settings)
        version = version_in_use(settings.home, settings.model, KIND)
        if version is None:
            return cls(settings, names, None, None, *_next_numbers(settings))
        model = load_version(settings, version)
        recipe = model.stages[-1].recipe
        given = settings.model_dump(include=settings.model_fields_set & set(recipe))
        if given.get("representation", recipe["representation"]) != recipe["representation"]:
            recipe = {name: value for name, value in recipe.items() if name not in _OF_ONE_REPRESENTATION}
        inherited = ClusterSettings.gather(dict(settings) | recipe | given)
        return cls(inherited, names, version, model, *_next_numbers(settings))

    @property
    def topics(self) -> Topics:
        return self.model.stages[-1] if self.model else Topics()

    @property
    def fresh(self) -> bool:
        """Another method would never show itself if it started from these topics."""
        return self.settings.fresh or self.settings.algorithm != self.topics.recipe.get("algorithm")

    def recipe(self, representation: Representation) -> dict[str, Any]:
        """The settings that the next run inherits. The encoder stays, even if the languages shift."""
        kept = {"algorithm", "representation", "language", *_OF_ONE_REPRESENTATION}
        return self.settings.model_dump(include=kept) | {"encoder": representation.facts["encoder"]}

    def names(self, ids: list[int]) -> dict[str, str]:
        """The earlier names under the given ones. A retired topic keeps its name for the record."""
        issued = max(self.next_id - 1, *ids)
        if unknown := [int(topic) for topic in self.given_names if not 1 <= int(topic) <= issued]:
            raise InputError(
                f"{self.settings.names} names topic {listing(unknown)}, but the ids are 1 to {issued}.",
                "Take the ids from the topics table.",
            )
        return self.topics.names | self.given_names

    def notes(self, ids: list[int]) -> list[str]:
        retired = [int(topic) for topic in self.given_names if int(topic) not in ids]
        return [f"The named topics {listing(retired)} have merged or ended."] if retired else []

    def earlier(self, vectors: DataFrame, sample: Sample, space: str) -> Earlier | None:
        """Place the sample's documents with the model in use."""
        if self.model is None:
            return None
        stages = self.model.stages
        first = next(n for n, stage in enumerate(stages) if isinstance(stage, CentresModel | AsVector))
        keys = sample.rows[KEY]
        rows = vectors.where(F.col(KEY) <= int(keys.max())).select(F.col(KEY).alias("key"), TEXT, EMBEDDING)
        rows, same_space = rows.dropDuplicates(["key"]), space == self.topics.space
        if not same_space:
            rows = reuse_representation(
                rows.drop(EMBEDDING), stages[_READING_STAGES:first], self.settings
            ).frame
        placed = PipelineModel(stages[first:]).transform(rows).toPandas().set_index("key").loc[keys]
        # A text with no word of the earlier vocabulary has no earlier topic: it is as strange as can be.
        placed = placed.fillna({"cluster": self.topics.ids[0], "outlier_score": 1})
        arrays = getattr(stages[first], "arrays", None) if same_space else None
        return Earlier(
            self.topics, placed["cluster"].to_numpy(int), placed["outlier_score"].to_numpy(), arrays
        )


def _next_numbers(settings: ClusterSettings) -> tuple[int, int]:
    """The next free topic id and version. The newest version knows them, even if it is not in use."""
    client = Store(settings.home).connect()
    query = f"name = '{settings.model}'"
    for newest in client.search_model_versions(query, max_results=1, order_by=["version_number DESC"]):
        return int(client.get_run(str(newest.run_id)).data.metrics.get("next_id", 1)), int(newest.version) + 1
    return 1, 1
