"""Try each method on each split. A method that fails is noted, and the others go on."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from pyspark.sql import functions as F

from sortyard.errors import SortyardError
from sortyard.learners.bench import Bench, Job
from sortyard.learners.comparison.outcomes import Outcome
from sortyard.learners.examples import Examples
from sortyard.learners.learning import watched_below
from sortyard.learners.material import Material
from sortyard.learners.on_spark import Lot, fit_on_spark, predict, thinned
from sortyard.learners.protocols import Protocol, Split
from sortyard.learners.table import find_learner
from sortyard.learners.training import check_method
from sortyard.runtime.progress import step
from sortyard.settings.learning import Method


@dataclass(frozen=True)
class Trial:
    """A method's measured rounds, or why there are none. The baseline has no method."""

    method: Method | None
    rounds: list[Outcome] = field(default_factory=list)
    seconds: float = 0.0
    fault: str = ""


def run_trials(
    material: Material, methods: Sequence[Method], protocol: Protocol, positive: int | None
) -> list[Trial]:
    """A trial for each method, in order, and then the baseline's if any succeeded."""
    examples, classes = material.examples, len(material.examples.classes)
    results: dict[int, Sequence[Outcome | str]] = {}
    in_memory = []
    lots: dict[tuple[Split, str, bool], Lot] = {}
    for at, method in enumerate(methods):
        learner = find_learner(method.learner, examples.target.task)
        try:
            check_method(learner, method, examples)
            if examples.is_small and learner.local:
                material.rows(method)
                in_memory.append(at)
            else:
                with step(f"Trying {learner.name}"):
                    results[at] = [
                        _on_spark(material, method, protocol, each, lots) for each in protocol.splits
                    ]
        except Exception as error:
            results[at] = [told(error)]
    if in_memory:
        # The slowest first, so that no core waits long for the last.
        in_memory.sort(key=lambda at: find_learner(methods[at].learner, examples.target.task).usual)
        bench = Bench.of(material, [methods[at] for at in in_memory], protocol)
        jobs = [Job(split, place) for split in protocol.splits for place in range(len(in_memory))]
        with step(f"Making {len(jobs):,} fit(s)"):
            done = bench.run(partial(_in_a_task, positive), jobs)
        results |= {at: done[place :: len(in_memory)] for place, at in enumerate(in_memory)}
    trials = [_trial(method, results[at], protocol, classes, positive) for at, method in enumerate(methods)]
    if succeeded := next((trial for trial in trials if trial.rounds), None):
        trials.append(
            Trial(None, [_baseline(each, examples).measured(classes, positive) for each in succeeded.rounds])
        )
    return trials


def _in_a_task(positive: int | None, bench: Bench, job: Job) -> Outcome | str:
    try:
        fit, _, test, seconds = bench.attempt(job)
        started = time.perf_counter()
        outputs = fit(test)
        seconds += time.perf_counter() - started
        outcome = Outcome.of(test, outputs, bench.classes, seconds=seconds, chosen=fit.chosen)
        return outcome if bench.protocol.pooled else outcome.measured(bench.classes, positive)
    except Exception as error:
        return told(error)


def _on_spark(
    material: Material,
    method: Method,
    protocol: Protocol,
    split: Split,
    lots: dict[tuple[Split, str, bool], Lot],
) -> Outcome:
    examples, started = material.examples, time.perf_counter()
    learner = find_learner(method.learner, examples.target.task)
    train, test = protocol.frames(material.form(method).frame, split, examples)
    watched = F.col("draw") < (watched_below(examples) if learner.watches else 0)
    lot = Lot(examples, train.where(~watched), examples.capped(train.where(watched)))
    lot = lots.setdefault((split, material.name(method), learner.watches), lot)
    started -= 0 if learner.text_only else lot.seconds_saved(method)
    fitted, test = fit_on_spark(learner, method, lot), examples.capped(test)
    share = 1 if examples.is_small else len(examples.sample) / max(1, test.count())
    rows, outputs = predict(fitted, thinned(test, share))
    facts = {"seconds": time.perf_counter() - started, "chosen": fitted.chosen, "epochs": fitted.curves}
    return Outcome.of(rows, outputs, len(examples.classes), **facts)


def _trial(
    method: Method, results: Sequence[Outcome | str], protocol: Protocol, classes: int, positive: int | None
) -> Trial:
    rounds: dict[object, list[Outcome]] = defaultdict(list)
    for split, result in zip(protocol.splits, results, strict=False):
        if isinstance(result, str):
            return Trial(method, fault=result)
        rounds[split.repeat if protocol.pooled else split].append(result)
    joined = [Outcome.join(parts) for parts in rounds.values()]
    seconds = float(np.mean([part.seconds for parts in rounds.values() for part in parts]))
    return Trial(
        method, [each if each.measures else each.measured(classes, positive) for each in joined], seconds
    )


def _baseline(outcome: Outcome, examples: Examples) -> Outcome:
    """Always the whole table's largest class, or its mean."""
    sample = examples.sample
    answer = np.array(
        examples.sizes if examples.classes else [np.average(sample.label, weights=sample.share)]
    )
    outputs = np.broadcast_to(answer, (len(outcome.truth), len(answer)))
    prediction = np.full(len(outputs), answer.argmax() if examples.classes else answer[0])
    return replace(outcome, prediction=prediction, outputs=outputs, chosen={}, epochs=())


def told(error: Exception) -> str:
    """One line on what went wrong: of a worker's stack, the last that names an error."""
    if isinstance(error, SortyardError):
        return str(error)
    named = re.findall(r"\w*(?:Error|Exception): .+", f"{type(error).__name__}: {error}")
    return (named[-1] if named else type(error).__name__)[:300]
