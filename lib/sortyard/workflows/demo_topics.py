"""The demo's second part: two years of made-up abstracts, clustered with no model to download."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from sortyard.clustering.made_up import SUBJECTS, abstracts
from sortyard.settings.base import Settings
from sortyard.settings.cluster import ClusterSettings
from sortyard.summary import Summary
from sortyard.workflows import cluster

MODEL = "demo-topics"


def run(settings: Settings, folder: Path) -> Summary:
    """Cluster one year, name a topic, and cluster again when the next year has brought a new subject."""
    first = abstracts(list(SUBJECTS)[:-1], each=60, year=2025)
    both = pd.concat([first, abstracts(list(SUBJECTS), each=30, year=2026)])
    rice = next(
        row
        for row in _cluster(settings, folder, first, fresh=True)["topics"]
        if "-rice-" in row["typical_ids"][0]
    )
    (folder / "topic-names.csv").write_text(
        f"cluster,name\n{rice['cluster']},Rice growing\n", encoding="utf-8"
    )
    summary = _cluster(settings, folder, both, names=folder / "topic-names.csv")
    story = (
        f"Clustered {len(first)} made-up abstracts, named one topic, then added a year with a new subject."
    )
    return replace(summary, lines=[story, *summary.lines])


def _cluster(settings: Settings, folder: Path, table: pd.DataFrame, **more: Any) -> Summary:
    folder.mkdir(parents=True, exist_ok=True)
    table.drop(columns="subject").to_parquet(folder / "abstracts.parquet", index=False)
    given = {
        **settings.model_dump(include={"home", "seed", "staging"}),
        "input": folder / "abstracts.parquet",
        "output": folder / "clustered",
        "text": "abstract",
        "id": "id",
        "model": MODEL,
        "representation": "tfidf",
    }
    return cluster.run(ClusterSettings.gather(given | more))
