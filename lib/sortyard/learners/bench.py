"""Fit many methods on many splits of a small table side by side, each fit within one Spark task."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np
from pyspark.sql import SparkSession

from sortyard.learners.features import Features, deciding
from sortyard.learners.local import Fit, fit_locally
from sortyard.learners.material import Material
from sortyard.learners.protocols import Protocol, Split
from sortyard.learners.rows import Rows
from sortyard.learners.table import find_learner
from sortyard.runtime.workers import settle
from sortyard.settings.learning import Method, Task

TASKS_PER_CORE, SPLITS_THAT_EVEN_OUT = 16, 4
Result = TypeVar("Result")


class Job(NamedTuple):
    """`method` is a place in the bench's methods."""

    split: Split
    method: int


class Attempt(NamedTuple):
    """A fit, the rows that it learned from, those to test it on, and how long it took."""

    fit: Fit
    train: Rows
    test: Rows
    seconds: float


@dataclass
class Bench:
    """What every task gets once. Methods that use the same features on a split share them."""

    methods: Sequence[Method]
    rows: Sequence[Rows]
    protocol: Protocol
    task: Task
    classes: int
    has_text: bool
    _features: dict[tuple[object, ...], tuple[Features, float]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, material: Material, methods: Sequence[Method], protocol: Protocol) -> "Bench":
        examples, rows = material.examples, [material.rows(method) for method in methods]
        return cls(
            methods, rows, protocol, examples.target.task, len(examples.classes), bool(examples.inputs.text)
        )

    def run(self, work: Callable[["Bench", Job], Result], jobs: Sequence[Job]) -> list[Result]:
        """Give each job's result. Keep the jobs of a split together, so that they can share."""
        context = SparkSession.active().sparkContext
        shared, cores = context.broadcast(self), context.defaultParallelism

        def each(run: Sequence[Job]) -> Iterator[tuple[Job, Result]]:
            yield from ((job, work(shared.value, job)) for job in run)
            settle()

        try:
            runs = self._runs(jobs, cores)
            results = dict(context.parallelize(runs, len(runs)).flatMap(each).collect())
        finally:
            shared.destroy()
        return [results[job] for job in jobs]

    def _runs(self, jobs: Sequence[Job], cores: int) -> list[list[Job]]:
        """Cut the jobs into tasks. Those that learn the same word2vec stay in one."""
        bundles: dict[object, list[Job]] = defaultdict(list)
        for job in jobs:
            kind = self.methods[job.method].representation
            bundles[(job.split, kind) if kind in ("cbow", "skipgram") else job].append(job)
        # With many splits for each core the runs are alike, and more of them would only cost their start.
        even = len(self.protocol.splits) >= SPLITS_THAT_EVEN_OUT * cores
        count = min(len(bundles), cores if even else TASKS_PER_CORE * cores)
        runs: list[list[Job]] = [[] for _ in range(count)]
        for at, bundle in enumerate(bundles.values()):
            runs[at * count // len(bundles)] += bundle
        return runs

    def attempt(self, job: Job, most: int | None = None) -> Attempt:
        """With `most`, neither side has more rows than that."""
        method, rows = self.methods[job.method], self.rows[job.method]
        learner = find_learner(method.learner, self.task)
        train, test = (rows[np.flatnonzero(side)[:most]] for side in self.protocol.places(job.split))
        features, spent = (
            (None, 0.0) if learner.text_only else self._shared_features(job.split, method, train)
        )
        started = time.perf_counter()
        fit = fit_locally(learner, method, train, self.classes, features)
        return Attempt(fit, train, test, spent + time.perf_counter() - started)

    def _shared_features(self, split: Split, method: Method, train: Rows) -> tuple[Features, float]:
        key = (split, *deciding(method))
        if key not in self._features:
            self._features = {other: kept for other, kept in self._features.items() if other[0] == split}
            started = time.perf_counter()
            features = Features.of(train, method, self.classes, self.has_text)
            self._features[key] = features, time.perf_counter() - started
        return self._features[key]
