"""Give clusters their lasting ids, and say what became of the last run's topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment

from sortyard.clustering.geometry import membership

_LEAST_OVERLAP = 1 / 3
_NEWCOMER_VOTE = 0.01


@dataclass(frozen=True)
class Event:
    """A `birth`; a `split` of `cluster` from `other`; a `merge` of `cluster` into `other`; or an `end`."""

    event: str
    cluster: int
    other: int | None = None


@dataclass(frozen=True)
class Past:
    """The last run's topics, and for each document its topic under that run's model."""

    topics: Sequence[int]
    ids: np.ndarray
    known: np.ndarray
    novel: np.ndarray


def assign_ids(labels: np.ndarray, next_id: int, past: Past | None = None) -> tuple[np.ndarray, list[Event]]:
    """An id for each label from 0 up. New ids count from `next_id`, the largest cluster first.

    An earlier id goes to the cluster that has most of its documents. Documents of a new subject have
    no vote, and other newcomers a small one, so that they cannot carry an id away from its documents.
    """
    sizes = np.bincount(labels)
    ids = np.full(len(sizes), -1)
    if past:
        topics = np.array(sorted(past.topics))
        before = membership(np.searchsorted(topics, past.ids), len(topics))
        votes = np.where(past.known, 1, _NEWCOMER_VOTE) * ~past.novel
        shared = (before.multiply(votes) @ membership(labels).T).toarray()
        smaller = np.minimum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
        mostly_novel = np.bincount(labels, past.novel) > sizes / 2
        heirs = shared * (shared >= _LEAST_OVERLAP * smaller)
        heirs[:, mostly_novel] *= shared[:, mostly_novel] >= np.maximum(
            1, shared.sum(axis=1, keepdims=True) / 2
        )
        for topic, label in zip(*linear_sum_assignment(heirs, maximize=True), strict=True):
            if heirs[topic, label]:
                ids[label] = topics[topic]
    events = []
    unnamed = [label for label in np.argsort(-sizes, kind="stable") if ids[label] < 0]
    for label, fresh in zip(unnamed, count(next_id)):
        ids[label] = fresh
        if past and not mostly_novel[label]:
            events.append(Event("split", fresh, int(topics[shared[:, label].argmax()])))
        else:
            events.append(Event("birth", fresh))
    if past:
        for topic in np.flatnonzero(~np.isin(topics, ids)):
            if shared[topic].sum() >= 1:
                events.append(Event("merge", int(topics[topic]), int(ids[shared[topic].argmax()])))
            else:
                events.append(Event("end", int(topics[topic])))
    return ids, events
