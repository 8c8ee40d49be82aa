"""The ways to split examples into rows to learn from and rows to test on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.learners.examples import Examples, uniform
from sortyard.settings.learning import Splitting

MOST_LEFT_OUT = 5_000
REPEATED_UP_TO, FOLDED_UP_TO = 1_000, 30_000
FEWEST_TO_MEASURE, MOST_POOLED = 10, 2_000_000


class Split(NamedTuple):
    repeat: int
    fold: int


WHOLE = Split(0, -1)
"""No row is in this fold, so all are learned from."""


@dataclass(frozen=True)
class Protocol:
    """`folds` has, for each repeat, the fold of each row of the examples' `sample`.

    If the sample is not all there is, it is None, and `columns` give the folds. If `pooled`, a fold is
    too small to measure or lacks a class, so the folds of a repeat are measured together.
    """

    name: str
    words: str
    splits: list[Split]
    folds: np.ndarray | None
    keys: np.ndarray
    pooled: bool = False
    columns: tuple[Column, ...] = ()

    def _sides(self, folds: Any, fold: int) -> tuple[Any, Any]:
        learns = {"time": folds < fold, "training": folds == fold}
        return learns.get(self.name, folds != fold), folds == fold

    def places(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of the sample are learned from, and which tested."""
        assert self.folds is not None
        train, test = self._sides(self.folds[split.repeat], split.fold)
        if self.name in ("group", "time"):
            train &= ~np.isin(self.keys, self.keys[test])
        return train, test

    def frames(self, frame: DataFrame, split: Split, examples: Examples) -> tuple[DataFrame, DataFrame]:
        """The same split of a frame."""
        if self.folds is None:
            frame = frame.withColumn("fold", self.columns[split.repeat])
        else:
            folds = pd.DataFrame({"row": examples.sample.row, "fold": self.folds[split.repeat]})
            frame = frame.join(F.broadcast(frame.sparkSession.createDataFrame(folds)), "row", "inner")
        train, test = (frame.where(side).drop("fold") for side in self._sides(F.col("fold"), split.fold))
        return (train.join(test, "key", "left_anti") if self.name in ("group", "time") else train), test


def own_folds(examples: Examples) -> Protocol:
    """The folds that `train` calibrates on."""
    folds = examples.sample.fold.to_numpy()
    return Protocol("kfold", "", [Split(0, int(fold)) for fold in np.unique(folds)], folds[None], folds)


def plan(examples: Examples, wishes: Splitting) -> Protocol:
    """The protocol that the user names or implies, or the one that suits the table's size."""
    sample, name = (
        examples.sample,
        _suitable(examples, wishes) if wishes.protocol == "auto" else wishes.protocol,
    )
    folds, columns = _folds(name, examples, wishes)
    present = np.unique(folds).tolist()
    if len(present) < 2 and name != "training":
        what = "dates" if wishes.time else "groups" if wishes.group else "distinct rows"
        raise InputError(f"There are too few {what} to split.", "Choose another --protocol.")
    tested = present[1:] if name in ("time", "holdout") else present
    splits = [Split(repeat, fold) for repeat in range(len(folds)) for fold in tested]
    kind, words = (
        "group" if wishes.group and name != "training" else name,
        _words(name, len(tested), wishes, examples),
    )
    if not examples.is_small:
        return Protocol(kind, words, splits, None, sample.key.to_numpy(), columns=tuple(columns))
    too_small = name == "loo" or len(sample) < FEWEST_TO_MEASURE * len(present)
    return Protocol(
        kind, words, splits, folds, sample.key.to_numpy(), too_small or _lack_classes(examples, folds, splits)
    )


def _suitable(examples: Examples, wishes: Splitting) -> str:
    implied = {
        "time": "time",
        "test_share": "holdout",
        "repeats": "repeated",
        "group": "group",
        "folds": "kfold",
    }
    given = (
        name for flag, name in implied.items() if flag in wishes.model_fields_set and getattr(wishes, flag)
    )
    by_size = "repeated" if examples.size <= REPEATED_UP_TO else "kfold"
    return next(given, by_size if examples.size <= FOLDED_UP_TO and examples.is_small else "holdout")


def _folds(name: str, examples: Examples, wishes: Splitting) -> tuple[np.ndarray, list[Column]]:
    """For each repeat: the folds of the sample's rows, and an expression for those of a large table."""
    sample, unit, count = examples.sample, "group" if wishes.group else "key", wishes.folds
    if name == "training":
        return np.zeros((1, len(sample)), int), [F.lit(0)]
    if name == "time":
        ends = np.quantile(sample.time, np.arange(1, count + 1) / (count + 1), method="lower")
        ends = np.unique(
            np.minimum(ends, np.unique(sample.time)[-2:][0])
        )  # the last date starts a span at the latest
        return np.searchsorted(ends, sample.time)[None], [
            F.size(F.filter(F.lit(ends.tolist()), lambda end: end < F.col("time")))
        ]
    units, repeats = pd.factorize(sample[unit])[0], range(wishes.repeats if name == "repeated" else 1)
    if name == "loo":
        if units.max() >= MOST_LEFT_OUT or not examples.is_small:
            raise InputError(f"Leave-one-out takes up to {MOST_LEFT_OUT:,} rows.", "Use --protocol kfold.")
        return units[None], []
    strata = sample.label.to_numpy() if examples.classes else np.zeros(len(sample))
    turns = np.array([_turns(units, strata, [wishes.seed, repeat]) for repeat in repeats])
    draws = [uniform(unit, F.lit(wishes.seed), F.lit(repeat)) for repeat in repeats]
    if name == "holdout":
        held = np.ceil((turns + 1) * wishes.test_share) > np.ceil(turns * wishes.test_share)
        return held.astype(int), [(draws[0] < wishes.test_share).cast("int")]
    return turns % count, [F.floor(draw * count) for draw in draws]


def _lack_classes(examples: Examples, folds: np.ndarray, splits: list[Split]) -> bool:
    """Whether a tested fold lacks a class, where all the probabilities are few enough to be gathered."""
    labels, classes = examples.sample.label.to_numpy(), len(examples.classes)
    lacks = (len(np.unique(labels[folds[repeat] == fold])) < classes for repeat, fold in splits)
    return 0 < folds.size * classes <= MOST_POOLED and any(lacks)


def _turns(units: np.ndarray, strata: np.ndarray, seed: list[int]) -> np.ndarray:
    """Each row's unit's place in a random order by class. Dealing folds in that order stratifies them."""
    firsts = np.unique(units, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), strata[firsts]))
    return np.argsort(order)[units]


def _words(name: str, count: int, wishes: Splitting, examples: Examples) -> str:
    stratified = "stratified " * bool(examples.classes and examples.is_small and not wishes.group)
    words = {
        "holdout": f"a {stratified}hold-out of {wishes.test_share:.0%}",
        "repeated": f"{wishes.repeats} times {stratified}{count}-fold cross-validation",
        "loo": "leave-one-out",
        "time": f"{count} spans of {wishes.time!r}, each predicted from all before it",
        "training": "the training set itself, which is optimistic",
    }.get(name, f"{stratified}{count}-fold cross-validation")
    return (
        f"{words}, with each {wishes.group!r} on one side" if wishes.group and name != "training" else words
    )
