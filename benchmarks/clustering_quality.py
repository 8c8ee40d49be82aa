"""Cluster quality, the choice of k, and how well ids last.

    python benchmarks/clustering_quality.py DATA quality|seeds|choice|lineage [--home DIR]

DATA holds `ohsumed`, `instacart`, `arxiv` and `jptiik`. Keep one --home, so that texts are embedded once.
`quality` and `lineage` run the `cluster` command and read the table that it writes.
`seeds` fits the same methods to the command's sample, without the rest of it, so many seeds cost little.
"""

import argparse
import json
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score, silhouette_score, v_measure_score

import sortyard
from sortyard.clustering.choosing import choose_k
from sortyard.clustering.documents import documents, draw
from sortyard.clustering.estimators import SmoothedKMeans
from sortyard.clustering.methods import method
from sortyard.clustering.sample import Sample
from sortyard.clustering.smoothing import modularity
from sortyard.runtime.frames import held
from sortyard.settings.representation import RepresentationSettings
from sortyard.text.inputs import TEXT
from sortyard.text.representations import represent

Rows = Iterator[dict[str, Any]]


def load(options: argparse.Namespace, name: str) -> pd.DataFrame:
    table = pd.read_parquet(
        options.data / name / ("test.parquet" if name == "instacart" else "abstracts.parquet")
    )
    if name == "arxiv":
        return table.sample(options.arxiv, random_state=0).sort_values("date", kind="stable")
    return table


def cluster(
    options: argparse.Namespace, table: pd.DataFrame, model: str, **more: Any
) -> tuple[Any, pd.Series]:
    """The summary, and the topics by id."""
    with tempfile.TemporaryDirectory() as work:
        table[["id", "text"]].to_parquet(f"{work}/in.parquet")
        places = {"input": f"{work}/in.parquet", "output": f"{work}/out.parquet", "home": options.home}
        summary = sortyard.cluster(text="text", id="id", model=model, engine=options.engine, **places, **more)
        return summary, pd.read_parquet(places["output"]).set_index("id")["cluster"].loc[table["id"]]


def quality(options: argparse.Namespace) -> Rows:
    """V-measure with as many clusters as there are classes."""
    for name in options.sets or ["ohsumed", "instacart"]:
        table = load(options, name)
        k = table["label"].nunique()
        for algorithm in options.algorithms:
            runs = [
                cluster(options, table, uuid.uuid4().hex, k=k, algorithm=algorithm, seed=seed)[1]
                for seed in range(options.seeds)
            ]
            scores = [v_measure_score(table["label"], topics) for topics in runs]
            yield {
                "data": name,
                "algorithm": algorithm,
                "k": k,
                "v_measure": np.mean(scores),
                "by_seed": scores,
                "unplaced": sum(int(topics.isna().sum()) for topics in runs),
            }


def sample_of(options: argparse.Namespace, table: pd.DataFrame) -> Sample:
    """The sample that `cluster` would draw, with the classes as `subject`."""
    frame = sortyard.session(options.home).createDataFrame(table)
    rows = documents(frame, ["text"], subject="label" if "label" in table else None)
    settings = RepresentationSettings(home=options.home, engine=options.engine)
    with held(represent(rows, TEXT, settings).frame) as vectors:
        return draw(vectors)


def seeds(options: argparse.Namespace) -> Rows:
    """V-measure on the distinct texts, with as many clusters as there are classes."""
    for name in options.sets or ["ohsumed", "instacart"]:
        sample = sample_of(options, load(options, name))
        classes = sample.rows["subject"]
        for algorithm in options.algorithms:
            methods = [method(algorithm, classes.nunique(), seed) for seed in range(options.seeds)]
            scores = [v_measure_score(classes, m.labels(m.fit_sample(sample), sample)) for m in methods]
            yield {"data": name, "algorithm": algorithm, "v_measure": np.mean(scores), "by_seed": scores}


def choice(options: argparse.Namespace) -> Rows:
    """At each k: the rule's modularity, the silhouette, and the agreement with the classes, chance aside."""
    for name in options.sets or ["ohsumed", "instacart", "arxiv", "jptiik"]:
        table = load(options, name)
        sample = sample_of(options, table)
        chosen = choose_k(sample, 0)[0]
        for k in sorted({2, 4, 8, 16, 32, 64, 128, 256, chosen}):
            labels = SmoothedKMeans(k=k).fit_sample(sample).place(sample.points)
            yield {
                "data": name,
                "k": k,
                "chosen": k == chosen,
                "modularity": modularity(sample.neighbourhood.graph, labels),
                "silhouette": float(
                    silhouette_score(sample.points, labels, sample_size=3000, random_state=0)
                ),
                "ami": adjusted_mutual_info_score(sample.rows["subject"], labels)
                if "label" in table
                else None,
            }


def lineage(options: argparse.Namespace) -> Rows:
    """Cluster arXiv, again with the next 10%, and again with 300 medical abstracts."""
    grown, medical = load(options, "arxiv"), load(options, "ohsumed").sample(300, random_state=0)
    model, before = uuid.uuid4().hex, pd.Series([], dtype=int)
    for table in (grown[: round(len(grown) / 1.1)], grown, pd.concat([grown, medical])):
        summary, topics = cluster(options, table, model)
        added = topics.drop(before.index)
        yield {
            "documents": len(table),
            **{fact: summary[fact] for fact in ("embedded", "k", "changes")},
            "kept": float((topics[before.index] == before).mean()) if len(before) else None,
            "added_with_a_new_id": float((~added.isin(before)).mean()),
        }
        before = topics


def main() -> None:
    parts = {"quality": quality, "seeds": seeds, "choice": choice, "lineage": lineage}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("--home", type=Path, default=Path(".sortyard"))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument(
        "--algorithms", nargs="+", default=["smoothed", "kmeans", "bisecting", "agglomerative"]
    )
    parser.add_argument("--engine", default="openvino")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--arxiv", type=int, default=16_000, help="how many of its abstracts to use")
    options = parser.parse_args()
    for row in parts[options.part](options):
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
