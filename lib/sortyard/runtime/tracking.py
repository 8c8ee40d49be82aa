"""MLflow's store, and the record of each run in it."""

import logging
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from pyspark.sql import SparkSession

from sortyard.errors import SetupError, redacted
from sortyard.runtime.reading import Table
from sortyard.runtime.session import is_local
from sortyard.settings.base import Settings

EXPERIMENT = "sortyard"


class Store:
    """The tracking URI that MLflow is set to, or else SQLite in the home folder."""

    def __init__(self, home: Path) -> None:
        logging.getLogger("mlflow").setLevel(logging.ERROR)
        self.home = None if mlflow.is_tracking_uri_set() else home.absolute()
        spark = SparkSession.getActiveSession()
        if self.home and spark and not is_local(spark):
            raise SetupError(
                "On a cluster, runs and models cannot be kept on one machine's disk.",
                "Set MLFLOW_TRACKING_URI to a tracking server.",
            )

    def exists(self) -> bool:
        return self.home is None or (self.home / "mlflow.db").exists()

    def connect(self) -> MlflowClient:
        if self.home is None:
            return MlflowClient()
        with FileLock(self.home / "mlflow.lock"):
            if not self.exists():  # the first connection creates the tables, and cannot go on from half
                with tempfile.TemporaryDirectory(dir=self.home) as work:
                    _sqlite(Path(work))
                    Path(work, "mlflow.db").replace(self.home / "mlflow.db")
        return _sqlite(self.home)

    def experiment(self, client: MlflowClient) -> str:
        artifacts = (self.home / "artifacts").as_uri() if self.home else None
        found = client.get_experiment_by_name(EXPERIMENT)
        if found and artifacts in (None, found.artifact_location):
            return found.experiment_id
        if found:  # the home folder has been moved, and an experiment's location is fixed
            client.rename_experiment(found.experiment_id, f"{EXPERIMENT} {found.experiment_id}")
        try:
            return client.create_experiment(EXPERIMENT, artifacts)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS" or not client.get_experiment_by_name(EXPERIMENT):
                raise
            return self.experiment(client)  # another run was first


def _sqlite(folder: Path) -> MlflowClient:
    uri = f"sqlite:///{folder / 'mlflow.db'}"
    return MlflowClient(uri, uri)


@dataclass(frozen=True)
class Run:
    """A run that is being recorded."""

    client: MlflowClient
    id: str

    def log_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Log the values that are numbers. Names are Sortyard's own: users' labels go in `log_json`."""
        now = int(time.time() * 1000)
        numbers = {name: value for name, value in metrics.items() if isinstance(value, int | float)}
        self.client.log_batch(self.id, [Metric(name, float(v), now, 0) for name, v in numbers.items()])

    def log_json(self, name: str, content: dict[str, Any]) -> None:
        self.client.log_dict(self.id, content, f"{name}.json")

    def log_child(self, name: str, parameters: Mapping[str, Any], metrics: Mapping[str, Any] | None) -> None:
        """Record a finished run under this one; with no metrics, a failed one."""
        experiment, parent = self.client.get_run(self.id).info.experiment_id, {"mlflow.parentRunId": self.id}
        child = Run(self.client, self.client.create_run(experiment, tags=parent, run_name=name).info.run_id)
        self.client.log_batch(child.id, params=[Param(k, _public(v)) for k, v in parameters.items()])
        child.log_metrics(metrics or {})
        self.client.set_terminated(child.id, "FINISHED" if metrics else "FAILED")

    def log_file(self, path: Path) -> None:
        self.client.log_artifact(self.id, str(path))


@contextmanager
def recorded(command: str, settings: Settings, source: Table | None = None, **more: Any) -> Iterator[Run]:
    """Record a run with its settings, its input's Delta version and any further parameters."""
    store = Store(settings.home)
    client = store.connect()
    run = Run(client, client.create_run(store.experiment(client), run_name=command).info.run_id)
    parameters = {name: value for name, value in settings if value is not None} | more
    if source and source.delta:
        parameters["input_delta_version"] = source.delta.version
    try:
        client.log_batch(run.id, params=[Param(k, _public(v)) for k, v in parameters.items()])
        yield run
    except BaseException:
        with suppress(MlflowException):  # the first fault is the one to tell
            client.set_terminated(run.id, "FAILED")
        raise
    client.set_terminated(run.id, "FINISHED")


def _public(value: Any) -> str:
    """A setting as text, with no rows of a DataFrame and no credentials of a URI."""
    text = "a DataFrame" if type(value).__name__ == "DataFrame" else str(value)
    return redacted(text)[:6000]
