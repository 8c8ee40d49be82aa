"""Shuffle arrays in blocks: Spark moves a row for each bucket, not for each fingerprint."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sortyard.runtime.workers import settle

BUCKET = "bucket"
IN_TASK = 4
BucketFunction = Callable[[pa.Table], Iterable[pa.RecordBatch]]


def blocks(values: np.ndarray, bounds: np.ndarray) -> pa.Array:
    """An array's bytes as one binary value between each two bounds."""
    offsets = (bounds * values.itemsize).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values.view(np.uint8))]
    return pa.Array.from_buffers(pa.binary(), len(bounds) - 1, buffers)


def blocks_by_bucket(values: np.ndarray, keys: np.ndarray, buckets: int) -> pa.Array:
    """One binary value for every bucket, with the values whose key falls in it."""
    homes = (keys % buckets).astype(np.min_scalar_type(buckets))
    bounds = np.append(0, np.bincount(homes, minlength=buckets).cumsum())
    return blocks(values.take(np.argsort(homes, kind="stable")), bounds)


def unpacked(column: pa.Array | pa.ChunkedArray, kind: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Undo `blocks`: all the values, and how many each row has."""
    column = column.cast(pa.large_binary())
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    _, offsets, data = whole.buffers()
    bounds = np.frombuffer(offsets, np.int64)[whole.offset :][: len(whole) + 1]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]].view(kind), np.diff(
        bounds
    ) // kind.itemsize


def map_buckets(frame: DataFrame, buckets: int, function: BucketFunction, schema: str) -> DataFrame:
    """Call a function on all the rows of each bucket."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _, pieces in groupby(_pieces(batches), lambda piece: piece[BUCKET][0].as_py()):
            yield from function(pa.Table.from_batches(list(pieces)))
        settle()

    return frame.repartition(buckets // IN_TASK, BUCKET).sortWithinPartitions(BUCKET).mapInArrow(run, schema)


def _pieces(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        changes = np.flatnonzero(np.diff(batch[BUCKET].to_numpy())) + 1
        for start, end in pairwise([0, *changes, len(batch)]):
            yield batch.slice(start, end - start)
