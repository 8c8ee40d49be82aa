"""The distinct texts that a model learned from, kept with its run as Parquet: `text`, `key` and `label`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sortyard.learners.examples import Examples
from sortyard.runtime.registry import Version, artifact, staged
from sortyard.runtime.tracking import Run
from sortyard.settings.base import Settings

FOLDER = "examples"


def keep_examples(record: Run, settings: Settings, examples: Examples) -> None:
    with tempfile.TemporaryDirectory() as work, staged(settings, work) as shared:
        examples.frame.select("text", "key", "label").write.parquet(shared.uri)
        shared.download(local := str(Path(work, FOLDER)))
        for file in Path(local).glob("*.parquet"):
            record.client.log_artifact(record.id, str(file), FOLDER)


def kept_examples(settings: Settings, version: Version, columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Read them a batch at a time; `label` is a place in the model's classes."""
    with tempfile.TemporaryDirectory() as work:
        for file in sorted(artifact(settings.home, version, FOLDER, work).glob("*.parquet")):
            yield from pq.ParquetFile(file).iter_batches(columns=columns)
