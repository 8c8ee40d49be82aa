"""Ward's agglomerative clustering of weighted points."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from sortyard.clustering.geometry import compact

Merge = tuple[int, int, float]


def ward_tree(points: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The merges as SciPy's linkage matrix. A point of weight w stands for w points in one place."""
    sizes = np.ones(len(points)) if weights is None else weights
    merges = sorted(_merges(points, sizes.astype(points.dtype)), key=lambda merge: merge[2])
    groups, node = DisjointSet(range(len(points))), list(range(len(points)))
    tree: list[list[float]] = []
    for left, right, cost in merges:
        children = sorted((node[groups[left]], node[groups[right]]))
        groups.merge(left, right)
        node[groups[left]] = len(points) + len(tree)
        tree.append([*children, np.sqrt(2 * cost), groups.subset_size(left)])
    return np.array(tree, np.float64).reshape(-1, 4)


def cut(tree: np.ndarray, k: int) -> np.ndarray:
    """The labels of the k clusters that the tree's last merges would join."""
    leaves = len(tree) + 1
    root = np.arange(2 * leaves - 1)
    for step in reversed(range(leaves - k)):
        root[tree[step, :2].astype(int)] = root[leaves + step]
    return compact(root[:leaves])


def _merges(points: np.ndarray, sizes: np.ndarray) -> list[Merge]:
    """Follow a chain of nearest neighbours until two are each other's, and merge those."""
    costs = _pair_costs(points, sizes)
    alive = np.ones(len(points), bool)
    merges: list[Merge] = []
    chain: list[int] = []
    while len(merges) < len(points) - 1:
        chain = chain or [int(alive.argmax())]
        last = chain[-1]
        closest = int(costs[last].argmin())
        if len(chain) == 1 or costs[last, closest] < costs[last, chain[-2]]:
            chain.append(closest)
            continue
        gone, kept = chain.pop(), chain.pop()
        cost = costs[gone, kept]
        merges.append((gone, kept, max(float(cost), 0.0)))
        joined = (sizes[gone] + sizes) * costs[gone] + (sizes[kept] + sizes) * costs[kept] - sizes * cost
        sizes[kept] += sizes[gone]
        costs[kept] = costs[:, kept] = joined / (sizes[kept] + sizes)
        costs[:, gone], alive[gone] = np.inf, False
    return merges


def _pair_costs(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """What merging each pair would add to the sum of squares."""
    costs = points @ points.T
    lengths = costs.diagonal().copy()
    for row, products in enumerate(costs):
        products[:] = (lengths + lengths[row] - 2 * products) * (sizes * sizes[row] / (sizes + sizes[row]))
    np.fill_diagonal(costs, np.inf)
    return costs
