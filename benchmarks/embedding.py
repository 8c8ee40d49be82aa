"""Embedding speed against sentence-transformers: same model, texts, token limit and cores.

    python benchmarks/embedding.py DATA

DATA holds `ohsumed/abstracts.parquet` and `instacart/train.parquet`. Needs the `bench` extra.
Each side is timed after a warm-up on other texts. Sortyard's time is a Spark job that reads Parquet,
runs the encoder stage with no cache and writes Parquet; the peer's is `encode` on a list in memory.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

from sortyard.runtime.session import CORES, session
from sortyard.text.encoders.stage import Encoder
from sortyard.text.representations import DEFAULT_ENCODERS
from sortyard.text.vectors import EMBEDDING

SOURCES = {"abstracts": "ohsumed/abstracts.parquet", "titles": "instacart/train.parquet"}
WARM_UP = 64


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def with_sortyard(spark: SparkSession, encoder: Encoder, texts: list[str]) -> tuple[float, np.ndarray]:
    """Seconds for the job, and the vectors in the order of the texts."""
    with tempfile.TemporaryDirectory() as work:
        pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet(f"{work}/texts")

        def job() -> None:
            frame = spark.read.parquet(f"{work}/texts").repartition(CORES)
            encoder.transform(frame).select("id", EMBEDDING).write.parquet(f"{work}/vectors")

        seconds, _ = timed(job)
        return seconds, np.stack(pd.read_parquet(f"{work}/vectors").sort_values("id")[EMBEDDING])


def measure(
    spark: SparkSession, peer: Any, name: str, texts: list[str], warm_up: list[str], engines: list[str]
) -> list[dict[str, Any]]:
    """A row for the peer and one for each engine. All stop at the first window, as the peer does."""
    peer.encode(warm_up)
    peer_seconds, reference = timed(partial(peer.encode, texts, normalize_embeddings=True))
    rows = [{"engine": "sentence-transformers", "per_second": len(texts) / peer_seconds}]
    for engine in engines:
        encoder = Encoder.named(name, tokens=peer.max_seq_length, windows=1, engine=engine)
        with_sortyard(spark, encoder, warm_up)
        seconds, vectors = with_sortyard(spark, encoder, texts)
        cosines = (vectors * reference).sum(axis=1)
        rows.append(
            {
                "engine": engine,
                "per_second": len(texts) / seconds,
                "ratio": peer_seconds / seconds,
                "mean_cosine": float(cosines.mean()),
                "lowest_cosine": float(cosines.min()),
                "cosines_under_.999": int((cosines < 0.999).sum()),
            }
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--encoder", default=DEFAULT_ENCODERS["sentence"][0])
    parser.add_argument("--abstracts", type=int, default=1500)
    parser.add_argument("--titles", type=int, default=10_000)
    parser.add_argument("--engines", nargs="+", default=["openvino", "openvino-int8", "spark-nlp"])
    options = parser.parse_args()

    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(CORES)
    peer = SentenceTransformer(options.encoder, device="cpu")
    with tempfile.TemporaryDirectory() as home:
        spark = session(home)
        for kind, source in SOURCES.items():
            if count := getattr(options, kind):
                column = pd.read_parquet(options.data / source)["text"]
                texts = column.sample(WARM_UP + count, random_state=0).tolist()
                for row in measure(
                    spark, peer, options.encoder, texts[WARM_UP:], texts[:WARM_UP], options.engines
                ):
                    print(json.dumps({"texts": kind, "count": count, "cores": CORES, **row}), flush=True)


if __name__ == "__main__":
    main()
