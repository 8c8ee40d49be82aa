"""The leaderboard of clusterings, with pictures of the best."""

from pathlib import Path
from typing import Any

from sortyard.clustering.description import Description
from sortyard.reports.cluster_charts import colour, heat_chart, tree_chart
from sortyard.reports.page import write_report
from sortyard.settings.base import Settings

_MEASURES = {
    "v_measure": "V-measure",
    "coherence": "Coherence",
    "stability": "Stability",
    "silhouette": "Silhouette",
    "davies_bouldin": "DB index",
}


def leaderboard_rows(board: list[dict[str, Any]]) -> list[dict[str, str]]:
    """The entries as text, without a measure that none has."""
    measured = [name for name in _MEASURES if any(entry[name] is not None for entry in board)]
    return [
        {"Vectors": entry["representation"], "Method": entry["algorithm"], "k": str(entry["k"])}
        | {_MEASURES[name]: "n/a" if entry[name] is None else f"{entry[name]:.3f}" for name in measured}
        for entry in board
    ]


def write_comparison_report(
    settings: Settings, board: list[dict[str, Any]], measure: str, best: Description, texts: int
) -> Path:
    return write_report(
        settings,
        "compare",
        "cluster_comparison.html",
        title="Clusterings compared",
        rows=leaderboard_rows(board),
        encoders={entry["representation"]: entry["encoder"] for entry in board},
        measure=_MEASURES[measure],
        winner=board[0],
        texts=texts,
        topics=sorted(best.topics, key=lambda topic: -topic.size),
        colour=colour,
        tree=tree_chart(best),
        heat=heat_chart(best),
    )
