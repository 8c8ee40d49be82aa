"""The shapes of the clustering charts; `templates/cluster_charts.html` draws them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from sortyard.clustering.description import Description

_LABELLED_ON_MAP = 60
_LABEL_SIZE = (0.15, 0.022)  # as shares of the map's width and height
_OVER_TIME = 40


def colour(topic: int) -> str:
    """A topic's colour follows its id, so it too stays from run to run."""
    return f"hsl({topic * 137.5 % 360:.0f} 62% {(36, 48, 58)[topic % 3]}%)"


def tree_chart(description: Description) -> dict[str, Any]:
    """Leaves from top to bottom, and each merge as heights from 0 to 1 at positions counted in leaves."""
    if len(description.leaves) < 2:
        return {"leaves": [description.topics[label] for label in description.leaves], "merges": []}
    drawn = dendrogram(description.tree, no_plot=True)
    heights = np.array(drawn["dcoord"]) / max(np.max(drawn["dcoord"]), 1e-12)
    positions = (np.array(drawn["icoord"]) - 5) / 10  # SciPy puts its leaves at 5, 15, 25...
    return {
        "leaves": [description.topics[description.leaves[leaf]] for leaf in drawn["leaves"]],
        "merges": np.stack([heights, positions], axis=2).tolist(),
    }


def heat_chart(description: Description) -> dict[str, Any]:
    rows = [(description.topics[label], shares.tolist()) for label, shares in description.heat.iterrows()]
    return {"terms": description.heat.columns.tolist(), "rows": rows}


def map_chart(description: Description, places: pd.DataFrame) -> list[dict[str, Any]]:
    """For each topic its dots, and for the largest a label's place: by the dot nearest to the others."""
    groups, taken = [], np.empty((0, 2))
    for label, dots in places.groupby("label"):
        xy = dots[["x", "y"]].to_numpy()
        middle = xy[np.linalg.norm(xy[:, None] - xy, axis=2).sum(axis=1).argmin()]
        if labelled := label in description.leaves[:_LABELLED_ON_MAP]:
            spots = middle + np.outer([0, -1, 1, -2, 2], [0, _LABEL_SIZE[1]])
            overlaps = (np.abs(spots[:, None] - taken) < _LABEL_SIZE).all(axis=2).sum(axis=1)
            taken = np.vstack([taken, spots[overlaps.argmin()]])
        groups.append(
            {
                "topic": description.topics[label],
                "dots": dots[["x", "y", "caption"]].to_numpy().tolist(),
                "middle": np.clip(taken[-1], 0, 1).tolist() if labelled else None,
            }
        )
    return groups


def time_chart(description: Description, timeline: pd.DataFrame) -> list[dict[str, Any]]:
    """For the largest topics: period, documents and share of the period's documents."""
    shares = timeline.div(timeline.sum(axis=1).clip(lower=1), axis=0)
    largest = [description.topics[label] for label in description.leaves[:_OVER_TIME]]
    return [
        {
            "topic": topic,
            "peak": shares[topic.id].max(),
            "bars": list(zip(map(str, timeline.index), timeline[topic.id], shares[topic.id], strict=True)),
        }
        for topic in largest
        if topic.id in timeline
    ]
