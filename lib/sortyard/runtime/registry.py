"""Registered models: their versions, the one in use, and saving and loading them."""

import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

import mlflow.spark
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

from sortyard.errors import ModelError, SetupError, listing, suggestion
from sortyard.runtime.faults import explained
from sortyard.runtime.files import Location
from sortyard.runtime.session import is_local
from sortyard.runtime.sharing import require_shared
from sortyard.runtime.stages import FORMAT_VERSION, read_stage
from sortyard.runtime.tracking import Run, Store
from sortyard.runtime.trust import check_model
from sortyard.settings.base import Settings

IN_USE = "champion"
DATA = "sparkml"


class _NotFoundError(ModelError):
    """No such name, version or alias."""


@dataclass(frozen=True)
class Version:
    """One version of a registered model."""

    name: str
    number: int
    run_id: str
    kind: str
    """What the model does, such as `classifier`."""

    def __str__(self) -> str:
        return f"{self.name}/{self.number}"


def find_version(home: Path, reference: str) -> Version:
    """Look up `NAME` (the version in use), `NAME/3` or `NAME@alias`, without starting Spark."""
    name, mark, wanted = (*re.split(r"([/@])", reference, maxsplit=1), "@", IN_USE)[:3]
    store = Store(home)
    if not store.exists():
        raise _unknown(name, store, [])
    client = store.connect()
    try:
        find = client.get_model_version if mark == "/" else client.get_model_version_by_alias
        found = find(name, wanted)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        names = [model.name for model in client.search_registered_models()]
        if name in names:
            raise _NotFoundError(f"Model {name!r} has no version {wanted!r}.", "See MLflow's list.") from None
        raise _unknown(name, store, names) from None
    if "sortyard.kind" not in found.tags:
        raise ModelError(f"{reference!r} was not made by Sortyard.", "Choose another name.")
    return Version(name, int(found.version), str(found.run_id), found.tags["sortyard.kind"])


def _unknown(name: str, store: Store, names: list[str]) -> ModelError:
    known = f"The models are {listing(names)}." if names else "Train one, or name its --home."
    place = store.home or "MLflow's registry"
    return _NotFoundError(f"There is no model {name!r} in {place}.", suggestion(name, names) + known)


def version_in_use(home: Path, name: str, kind: str) -> Version | None:
    """The version that a new one of this kind would follow, if the name is taken."""
    try:
        found = find_version(home, name)
    except _NotFoundError:
        return None
    if found.kind != kind:
        raise ModelError(f"{name!r} is a {found.kind}, not a {kind}.", "Choose another name.")
    return found


def register(run: Run, settings: Settings, name: str, model: PipelineModel, kind: str) -> Version:
    """Log a model as the next version of its name. It is not put in use."""
    with tempfile.TemporaryDirectory() as work, staged(settings, work) as shared:
        folder = str(Path(work, "model"))
        model.save(shared.uri)  # MLflow's `save_model` stages only in Hadoop's default file system
        shared.download(f"{folder}/{DATA}")
        extra = next((f"[{stage.extra}]" for stage in model.stages if hasattr(stage, "extra")), "")
        needs = [f"sortyard{extra}=={installed('sortyard')}", f"pyspark=={installed('pyspark')}"]
        mlflow.spark._save_model_metadata(folder, model, Model(), None, None, pip_requirements=needs)
        run.client.log_artifacts(run.id, folder, "model")
    try:
        run.client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    source = f"{run.client.get_run(run.id).info.artifact_uri}/model"
    tags = {"sortyard.kind": kind, "sortyard.format": FORMAT_VERSION}
    return Version(
        name, int(run.client.create_model_version(name, source, run.id, tags).version), run.id, kind
    )


def put_in_use(home: Path, version: Version) -> None:
    Store(home).connect().set_registered_model_alias(version.name, IN_USE, str(version.number))


def artifact(home: Path, version: Version, name: str, work: str) -> Path:
    """A local path to something that a version's run logged; `work` takes it if it must be downloaded."""
    store = Store(home)
    if store.home:
        return store.home / "artifacts" / version.run_id / "artifacts" / name
    return Path(store.connect().download_artifacts(version.run_id, name, work))


def load_version(settings: Settings, version: Version) -> PipelineModel:
    """Open a model, with the jars that it needs. Only stages of Sortyard, Spark and Spark NLP load."""
    with tempfile.TemporaryDirectory() as work:
        folder = artifact(settings.home, version, "model", work)
        if check_model(folder / DATA, str(version), settings.home):
            return read_stage(folder / DATA)
        if is_local(SparkSession.active()):
            return PipelineModel.load(f"file:{folder / DATA}")
        with staged(settings, work) as shared:  # every trusted stage reads its data at once
            shared.upload(str(folder / DATA))
            return PipelineModel.load(shared.uri)


def load_model(model: str, **settings: Any) -> PipelineModel:
    """Open a registered model as a stock `PipelineModel`.

    >>> sortyard.load_model("food", home=".sortyard").transform(titles).show()
    """
    checked = Settings.gather(settings)
    with explained():
        return load_version(checked, find_version(checked.home, model))


def staging(settings: Settings, local: str) -> str:
    """A folder that the driver and every worker reach: `--staging`, or on one machine `local`."""
    if settings.staging:
        require_shared(Location(settings.staging))
        return settings.staging
    if not is_local(SparkSession.active()):
        raise SetupError("On a cluster, models pass through a shared folder.", "Name one with --staging.")
    return f"file:{local}"


@contextmanager
def staged(settings: Settings, local: str) -> Iterator[Location]:
    """A new place in the `staging` folder, for the length of a block."""
    place = Location(staging(settings, local)) / uuid.uuid4().hex
    try:
        yield place
    finally:
        place.delete()
