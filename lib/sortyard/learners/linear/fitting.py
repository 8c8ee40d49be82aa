"""Fit the weights in memory or across Spark's workers, and choose the penalty by cross-validation."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from safetensors.numpy import load, save
from scipy import sparse

from sortyard.learners.candidates import Candidates
from sortyard.learners.linear.corpus import Vocabulary, build_corpus
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.solver import Penalty, class_blocks, solve
from sortyard.metrics.classes import accuracy, confusion, macro_f1
from sortyard.runtime.session import CORES, is_local
from sortyard.runtime.stages import Arrays
from sortyard.settings.learning import Method

COSTS = (0.02, 0.06, 0.17, 0.45, 1.3, 4.0)
BALANCES = (0.0, 0.5, 1.0, 1.4)
LEAST_GAIN = 0.0005
LOCAL_MEMORY, TASK_MEMORY, MEMORY_FOR_A_BYTE = 5 * 10**9, 6 * 10**8, 17


def model_arrays(vocabulary: Vocabulary, blocks: Sequence[sparse.csr_array]) -> Arrays:
    """What `Scorer` reads and the model stores."""
    weights = sparse.hstack(blocks, format="csr")
    return {
        **vocabulary._asdict(),
        "ends": weights.indptr.astype(np.uint32),
        "classes": weights.indices.astype(np.uint16),
        "values": weights.data.astype(np.float16),
    }


class Problem:
    """Examples (`text`, `label`, `share`) made ready for the solver."""

    def __init__(self, examples: pd.DataFrame | pa.Table, classes: int) -> None:
        table = pa.table(examples).select(["text", "label", "share"]).combine_chunks()
        self.corpus, self.vocabulary = build_corpus(table["text"].chunk(0))
        self.labels = table["label"].to_numpy().astype(np.int64)
        self.shares, self.classes = table["share"].to_numpy(), classes

    def solve(self, block: range, penalty: Penalty) -> sparse.csr_array:
        return solve(self.corpus, self.labels, self.shares, self.classes, block, penalty)

    def fit(self, penalty: Penalty, threads: int = CORES) -> Arrays:
        with ThreadPoolExecutor(threads) as pool:
            blocks = pool.map(lambda block: self.solve(block, penalty), class_blocks(self.classes, threads))
            return model_arrays(self.vocabulary, list(blocks))


def vocabulary_of(texts: pa.Array) -> Arrays:
    """A model with no weights, which judges familiarity."""
    _, vocabulary = build_corpus(texts)
    return model_arrays(vocabulary, [sparse.csr_array((len(vocabulary.keys), 1))])


def usual_penalty(method: Method) -> Penalty:
    return Penalty(
        COSTS[3], 1.0 if method.balance == "weights" else 0.5 if method.metric == "macro_f1" else 0.0
    )


def tune(sample: pd.DataFrame, classes: int, method: Method) -> tuple[Penalty, Candidates]:
    """Climb from the usual penalty while a neighbour does better; give its out-of-fold candidates.

    `sample` is in order of its column `fold`.
    """
    folds = [(sample[sample.fold != fold], rows) for fold, rows in sample.groupby("fold")]
    measure = macro_f1 if method.metric == "macro_f1" else accuracy
    with ThreadPoolExecutor(min(CORES, len(folds))) as pool:
        problems = list(pool.map(lambda fold: Problem(fold[0], classes), folds))
        texts = [pa.array(rows.text) for _, rows in folds]

        @cache
        def trial(cost: int, balance: int) -> tuple[float, Penalty, Candidates]:
            penalty = Penalty(COSTS[cost], BALANCES[balance])
            parts = pool.map(lambda one, held: Scorer(one.fit(penalty, 1), classes)(held), problems, texts)
            found = Candidates.join(parts)
            return measure(confusion(sample.label, found.labels[0], sample.share, classes)), penalty, found

        usual = usual_penalty(method)
        best = COSTS.index(usual.cost), BALANCES.index(usual.balance)
        weighs = method.metric == "macro_f1" and method.balance == "none"
        moves = [(-1, 0), (1, 0), *([(0, 1), (0, -1)] if weighs else [])]
        while True:
            around = [(best[0] + cost, best[1] + balance) for cost, balance in moves]
            inside = (at for at in around if 0 <= at[0] < len(COSTS) and 0 <= at[1] < len(BALANCES))
            better = next((at for at in inside if trial(*at)[0] > trial(*best)[0] + LEAST_GAIN), None)
            if better is None:
                return trial(*best)[1:]
            best = better


def fit_across_workers(
    examples: DataFrame, classes: int, penalty: Penalty | None, text_bytes: int = 0
) -> Arrays:
    """Send every task the examples, packed, and a share of the classes. Only the model comes back.

    With no penalty, only the vocabulary is learned.
    """
    tasks = min(examples.sparkSession.sparkContext.defaultParallelism, max(1, classes // 24))
    if is_local(examples.sparkSession):  # the tasks share one machine, however many cores it has
        tasks = min(tasks, max(1, LOCAL_MEMORY // (TASK_MEMORY + MEMORY_FOR_A_BYTE * text_bytes)))
    blocks = class_blocks(classes, tasks) if penalty else []
    tasks = tasks if penalty else 1

    def pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as stream:
                stream.write_batch(batch)
            yield pa.record_batch({"rows": [sink.getvalue().to_pybytes()]})

    def work(task: int, packs: Iterator[tuple[int, bytes]]) -> Iterator[tuple[int, bytes]]:
        table = pa.concat_tables(pa.ipc.open_stream(rows).read_all() for _, rows in packs)
        problem = Problem(table.sort_by([("draw", "ascending"), ("label", "ascending")]), classes)
        del table
        if task == 0:
            yield -1, save(problem.vocabulary._asdict())
        for at in range(task, len(blocks), tasks):
            part = problem.solve(blocks[at], penalty or Penalty(0))
            yield at, save({"data": part.data, "indices": part.indices, "indptr": part.indptr})

    packed = examples.select("text", "label", "share", "draw").mapInArrow(pack, "rows binary")
    addressed = packed.rdd.flatMap(lambda row: [(task, bytes(row.rows)) for task in range(tasks)])
    done = addressed.partitionBy(tasks, int).mapPartitionsWithIndex(work).collect()  # type: ignore[arg-type]
    first, *parts = (load(content) for _, content in sorted(done))
    size = len(first["keys"])
    weights = [
        sparse.csr_array((part["data"], part["indices"], part["indptr"]), (size, len(block)))
        for part, block in zip(parts, blocks, strict=True)
    ]
    return model_arrays(Vocabulary(**first), weights or [sparse.csr_array((size, 1))])
