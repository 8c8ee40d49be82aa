"""Give small classes more say. Only training rows ever come here."""

from typing import Any

import numpy as np
from scipy import sparse

FEWEST_KEPT = 10


def class_weights(sizes: np.ndarray, power: float = 1) -> np.ndarray:
    """A factor for each class that keeps the total; at power 1 all classes weigh the same."""
    factors = np.divide(1, sizes**power, out=np.zeros(len(sizes)), where=sizes > 0)
    return factors * sizes.sum() / (factors @ sizes)


def undersampled_size(sizes: np.ndarray) -> float:
    """The smallest class's size, unless that would leave nothing to learn from."""
    return max(FEWEST_KEPT, sizes[sizes > 0].min())


def undersample(labels: np.ndarray) -> np.ndarray:
    """The places of the rows to keep. The rows are in random order, so the first of each class will do."""
    most = int(undersampled_size(np.bincount(labels)))
    return np.sort(np.concatenate([np.flatnonzero(labels == each)[:most] for each in np.unique(labels)]))


def smote(
    measured: Any, codes: np.ndarray, labels: np.ndarray, percent: int | None, neighbours: int, seed: int
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Append synthetic rows to `measured` features, category `codes` and labels.

    No class grows past the largest. A small class draws from the neighbours that it has, and a class of
    one row stays as it is.
    """
    from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

    sizes, width = np.bincount(labels), measured.shape[1]
    targets = np.minimum(sizes.max(), sizes + (-(-sizes * percent // 100) if percent else sizes.max()))
    reach = np.where(targets > sizes, np.minimum(neighbours, sizes - 1), 0)
    is_sparse = sparse.issparse(measured)
    whole = sparse.hstack([measured, codes], format="csr") if is_sparse else np.hstack([measured, codes])
    parts, named = [whole], [labels]
    for count in np.unique(reach[reach > 0]):
        goals = {int(each): int(targets[each]) for each in np.flatnonzero(reach == count)}
        options = {"sampling_strategy": goals, "k_neighbors": int(count), "random_state": seed}
        if width and codes.shape[1]:
            sampler = SMOTENC(list(range(width, whole.shape[1])), **options)
        else:
            sampler = SMOTE(**options) if width else SMOTEN(**options)
        rows, names = sampler.fit_resample(whole, labels)
        parts.append(rows[len(labels) :])
        named.append(names[len(labels) :])
    grown: Any = sparse.vstack(parts, format="csr") if is_sparse else np.vstack(parts)
    nominal = grown[:, width:].toarray() if is_sparse else grown[:, width:]
    return grown[:, :width], nominal.astype(np.int32), np.concatenate(named)
