"""Lloyd's iteration over a whole table, as matrix products over Arrow batches."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sortyard.clustering.geometry import membership, nearest
from sortyard.runtime import workers
from sortyard.runtime.batches import sized_batches

_MOST_PASSES = 10
_LEAST_GAIN = 0.01
_SCHEMA = "totals binary"


def refine(vectors: DataFrame, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move the centres until a pass lowers the cost by under 1%. Give them and their clusters' sizes.

    `vectors` has one column, of float arrays.
    """
    for _ in range(_MOST_PASSES):
        parts = vectors.mapInArrow(partial(_totals, centres), _SCHEMA)
        with sized_batches(centres[0].nbytes):
            packed = parts.repartition(1).mapInArrow(_added, _SCHEMA).collect()[0][0]
        totals = np.frombuffer(packed).reshape(len(centres), -1)
        sizes, squares, sums = totals[:, 0], totals[:, 1], totals[:, 2:]
        means = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], centres)
        gain = sizes @ np.square(means - centres).sum(axis=1)
        cost = squares.sum() - sizes @ np.square(means).sum(axis=1)
        centres = means.astype(np.float32)
        if gain <= max(_LEAST_GAIN * cost, 1e-9 * squares.sum()):
            break
    return centres, sizes


def _totals(centres: np.ndarray, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For each centre: how many of a partition's points it has, their squared lengths and their sum."""
    totals = np.zeros((len(centres), 2 + centres.shape[1]))
    for batch in batches:
        points = batch.column(0).flatten().to_numpy().reshape(-1, centres.shape[1])
        members = membership(nearest(points, centres), len(centres))
        totals[:, 0] += members.sum(axis=1)
        totals[:, 1] += members @ np.einsum("ij,ij->i", points, points)
        totals[:, 2:] += members @ points
    yield _packed(totals)
    workers.settle()


def _added(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    yield _packed(np.asarray(sum(np.frombuffer(part.as_buffer()) for batch in batches for part in batch[0])))
    workers.settle()


def _packed(totals: np.ndarray) -> pa.RecordBatch:
    return pa.record_batch({"totals": [totals.tobytes()]})
