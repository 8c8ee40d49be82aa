"""Unit vectors around seeded centres, and runs of the topic finder on them without Spark."""

import numpy as np
import pandas as pd

from sortyard.clustering.fitting import Earlier, find_topics
from sortyard.clustering.geometry import unit
from sortyard.clustering.sample import KEY, Sample
from sortyard.clustering.topics import Topics, outlier_scores, yardsticks

CENTRES = unit(np.random.default_rng(0).normal(size=(24, 48)))


def around(centre, count, seed=0, noise=0.07):
    random = np.random.default_rng([seed, *np.abs(centre[:2] * 1e6).astype(int)])
    return unit(centre + noise * random.normal(size=(count, len(centre)))).astype(np.float32)


def blobs(subjects, each=60, seed=0):
    return np.vstack([around(CENTRES[subject], each, seed) for subject in subjects])


def sample_of(points):
    keys = points[:, :2].copy().view(np.int64).ravel()
    order = np.argsort(keys)
    return Sample(points[order], pd.DataFrame({KEY: keys[order]}))


class Run:
    def __init__(self, points, after=None, k=None, algorithm="smoothed", fresh=False):
        sample, earlier, next_id = sample_of(points), None, after.next_id if after else 1
        if after:
            labels = after.found.model.place(sample.points)
            scores = outlier_scores(after.topics.arrays, sample.points, labels)
            earlier = Earlier(after.topics, after.found.ids[labels], scores, after.found.model.arrays)
        self.found = found = find_topics(sample, None, algorithm, k, 0, next_id, earlier, fresh)
        memory = {"keys": sample.rows[KEY].to_numpy(), "basis": found.basis}
        self.topics = Topics(ids=found.ids.tolist(), arrays=yardsticks(sample.points, found.labels) | memory)
        self.next_id = max(next_id, found.ids.max() + 1)
        self.events = [(event.event, event.cluster, event.other) for event in found.events]

    def ids(self, points):
        return self.found.ids[self.found.model.place(points)].tolist()

    def id_of(self, points):
        (only,) = set(self.ids(points))
        return only
