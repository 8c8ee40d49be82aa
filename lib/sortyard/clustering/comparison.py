"""Measure several clusterings of the same documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn import metrics

from sortyard.clustering.geometry import compact
from sortyard.clustering.keywords import Terms
from sortyard.clustering.methods import method
from sortyard.clustering.sample import Sample

_REFITS = 3
_REFIT_SHARE = 0.8


@dataclass(frozen=True)
class Trial:
    """One method at one k. Silhouette and Davies-Bouldin are measured in the representation's own space."""

    algorithm: str
    k: int
    labels: np.ndarray
    measures: dict[str, float | None]


def trials(
    sample: Sample, terms: Terms, algorithms: Sequence[str], ks: Sequence[int], seed: int
) -> Iterator[Trial]:
    """Try each method at each k on a sample whose rows have `subject`, null where it is not known."""
    sample.check(max(ks))
    random, size = np.random.default_rng(seed), max(*ks, int(_REFIT_SHARE * len(sample)))
    parts = [sample.part(np.sort(random.permutation(len(sample))[:size])) for _ in range(_REFITS)]
    distances = metrics.pairwise_distances(sample.points)
    subjects = sample.rows["subject"]
    known = subjects.notna().to_numpy()
    for algorithm, k in product(algorithms, ks):
        labels = _labels(algorithm, k, seed, sample, sample)
        refits = [_labels(algorithm, k, seed + 1 + n, part, sample) for n, part in enumerate(parts)]
        divided = 1 < labels.max() + 1 < len(labels)
        measures = {
            "v_measure": metrics.v_measure_score(subjects[known], labels[known]) if known.any() else None,
            "coherence": np.mean([terms.coherence(words) for words in terms.keywords(labels)]),
            "stability": np.mean([metrics.adjusted_rand_score(labels, other) for other in refits]),
            "silhouette": metrics.silhouette_score(distances, labels, metric="precomputed")
            if divided
            else None,
            "davies_bouldin": metrics.davies_bouldin_score(sample.points, labels) if divided else None,
        }
        yield Trial(
            algorithm, k, labels, {name: None if v is None else float(v) for name, v in measures.items()}
        )


def _labels(algorithm: str, k: int, seed: int, fitted: Sample, placed: Sample) -> np.ndarray:
    clusterer = method(algorithm, k, seed)
    return compact(clusterer.labels(clusterer.fit_sample(fitted), placed))
