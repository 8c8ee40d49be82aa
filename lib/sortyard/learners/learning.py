"""Fit one method on all the examples, and predict a sample of them by fits that did not see it."""

from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, SortyardError
from sortyard.learners.bench import Bench, Job
from sortyard.learners.candidates import Candidates
from sortyard.learners.examples import FOLDS, Examples
from sortyard.learners.fitted import Fitted, Learned
from sortyard.learners.material import Material
from sortyard.learners.on_spark import Lot, fit_on_spark, predict
from sortyard.learners.predictor import Predictor
from sortyard.learners.protocols import WHOLE, own_folds
from sortyard.learners.ranking import Ranking
from sortyard.learners.sharing import state_of
from sortyard.learners.table import Learner
from sortyard.settings.learning import Method
from sortyard.text.inputs import TEXT

_Part = tuple[Candidates, np.ndarray]


def learn(learner: Learner, method: Method, material: Material) -> Learned:
    """The stages read a user's table, and end with a `Ranking`."""
    examples, form = material.examples, material.form(method)
    sample = examples.sample
    if examples.is_small and learner.local:
        fitted, parts = _side_by_side(method, material)
        ranking = Ranking.of(material.rows(method), len(examples.classes))
    elif learner.watches:
        end = watched_below(examples)
        watched = examples.capped(form.frame.where(F.col("draw") < end))
        fitted, ranking = _fit(
            learner, method, Lot(examples, form.frame.where(F.col("draw") >= end), watched)
        )
        sample, parts = sample[sample.draw < end], [_predicted(fitted, ranking, watched)]
        sample = sample.assign(fold=np.arange(len(sample)) * FOLDS // len(sample))
    else:
        parts = [
            _predicted(*_fit(learner, method, Lot(examples, rest, held)), held)
            for rest, held in examples.splits(form.frame)
        ]
        fitted, ranking = _fit(learner, method, Lot(examples, form.frame, form.frame))
    found, estimates = Candidates.join(part[0] for part in parts), np.concatenate([part[1] for part in parts])
    stages = [examples.inputs, *form.stages, *fitted.stages, ranking]
    return Learned(stages, sample, found, estimates, fitted.chosen, fitted.curves)


def watched_below(examples: Examples) -> float:
    """The draw below which rows are held out for a network to watch."""
    share = min(0.1 if examples.size >= 10_000 else 0.2, examples.sampled_share)
    return max(share, float(np.unique(examples.sample.draw)[1]))


def _side_by_side(method: Method, material: Material) -> tuple[Fitted, list[_Part]]:
    bench = Bench.of(material, [method], own_folds(material.examples))
    results = bench.run(_fit_one, [Job(split, 0) for split in (WHOLE, *bench.protocol.splits)])
    if fault := next((result for result in results if isinstance(result, str)), None):
        raise InputError(f"{method.learner} cannot learn from these rows.", fault)
    (predictor, chosen), *parts = results
    return Fitted([Predictor(**predictor)], chosen), parts


def _fit_one(bench: Bench, job: Job) -> Any:
    try:
        fit, train, test, _ = bench.attempt(job)
    except (SortyardError, ValueError) as error:
        return str(error)
    if job.split == WHOLE:
        return state_of(Predictor.of(fit)), fit.chosen
    outputs = fit(test)
    return Ranking.of(train, bench.classes).rank(test, outputs), outputs[:, 0]


def _predicted(fitted: Fitted, ranking: Ranking, frame: DataFrame) -> _Part:
    rows, outputs = predict(fitted, frame)
    return ranking.rank(rows, outputs), outputs[:, 0]


def _fit(learner: Learner, method: Method, lot: Lot) -> tuple[Fitted, Ranking]:
    fitted, examples, vocabulary = fit_on_spark(learner, method, lot), lot.examples, None
    if examples.inputs.text and not examples.is_small:
        from sortyard.learners.linear.fitting import fit_across_workers

        texts = lot.frame.withColumnRenamed(TEXT, "text").where(F.col("text") != "")
        vocabulary = fit_across_workers(texts, 1, None)
    return fitted, Ranking.of(lot.sample, len(examples.classes), vocabulary)
