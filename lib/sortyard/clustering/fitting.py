"""Find a run's topics: for the first time, or as the heirs of the last run's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from sortyard.clustering.choosing import choose_k
from sortyard.clustering.estimators import Start
from sortyard.clustering.geometry import compact
from sortyard.clustering.lineage import Event, Past, assign_ids
from sortyard.clustering.methods import method
from sortyard.clustering.revision import new_subjects, revise
from sortyard.clustering.sample import KEY, Sample
from sortyard.clustering.topics import Topics
from sortyard.runtime.stages import Arrays

_RENEW_AT = 1 / 3


@dataclass(frozen=True)
class Earlier:
    """The last run, and what its model makes of this run's sample."""

    topics: Topics
    ids: np.ndarray
    outlier_scores: np.ndarray
    arrays: Arrays | None
    """Its centres, if they mean the same among this run's vectors."""


@dataclass(frozen=True)
class Found:
    """A fitted clustering stage, each sampled document's label under it, and each label's id."""

    model: Any
    labels: np.ndarray
    ids: np.ndarray
    events: list[Event]
    basis: np.ndarray
    curve: dict[int, float] = field(default_factory=dict)
    kept: float | None = None
    """The share of the last run's documents, in the sample, whose id is the same."""
    homeless: float = 0.0
    """The share of documents that are of a new subject but got no new topic."""


def find_topics(
    sample: Sample,
    table: DataFrame | None,
    algorithm: str,
    k: int | None,
    seed: int,
    next_id: int = 1,
    earlier: Earlier | None = None,
    fresh: bool = False,
) -> Found:
    """Cluster a table. With `fresh`, the `earlier` run lends its ids but is not started from."""
    sample.check(k or 1)
    basis = sample.rows[KEY].to_numpy()
    curve: dict[int, float] = {}
    past = start = None
    if earlier:
        new = ~np.isin(basis, earlier.topics.arrays["basis"])
        subjects = new_subjects(sample.neighbourhood, new, earlier.outlier_scores)
        past = Past(
            earlier.topics.ids, earlier.ids, np.isin(basis, earlier.topics.arrays["keys"]), subjects >= 0
        )
        if not fresh:
            labels = revise(sample.neighbourhood, earlier.ids, new, subjects, k, seed)
            k = int(labels.max()) + 1
            same = k == len(past.topics) and np.array_equal(labels, compact(earlier.ids))
            start = Start(labels, past.known, past.novel, earlier.arrays, same and new.mean() < _RENEW_AT)
            basis = earlier.topics.arrays["basis"] if start.steady else basis
    if k is None:
        k, curve = choose_k(sample, seed)
    clusterer = method(algorithm, k, seed)
    model, labels = clusterer.pruned(clusterer.fit_sample(sample, table, start), sample)
    ids, events = assign_ids(labels, next_id, past)
    if past is None:
        return Found(model, labels, ids, events, basis, curve)
    kept = float((ids[labels] == past.ids)[past.known].mean()) if past.known.any() else None
    homeless = float((past.novel & (ids[labels] < next_id)).mean())
    return Found(model, labels, ids, events, basis, curve, kept, homeless)
