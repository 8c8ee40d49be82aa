"""Finding candidate pairs on PAN 2013, against datasketch and MLlib's MinHashLSH on the same cores.

    python benchmarks/reuse_candidates.py DATA [--permutations 128] [--runs 3]

Each side goes from the two Parquet files to the distinct pairs; the time is the median of the runs after
three to warm up. The peers hash word 3-grams and take one equal MinHash for a candidate, their setting of
most recall. datasketch hashes on all cores, with its default SHA-1 and again with the quicker CRC-32. MLlib's
hashes are joined directly, which spares it the exact distances of `approxSimilarityJoin`. Recall is of the
pairs that hold a case.
"""

import argparse
import multiprocessing
import re
import statistics
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from multiprocessing.pool import Pool
from pathlib import Path

import datasketch
import pandas as pd
from datasketch.hashfunc import sha1_hash32
from pyspark.ml import Pipeline
from pyspark.ml.feature import HashingTF, MinHashLSH, NGram, RegexTokenizer
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.reuse.candidates import find_candidates
from sortyard.reuse.documents import documents, fingerprinted, whole_texts
from sortyard.reuse.meeting import QUERY, SOURCE
from sortyard.runtime.frames import held
from sortyard.runtime.session import CORES, session
from sortyard.settings.reuse import ReuseSettings

Pairs = set[tuple[str, str]]
Hash = Callable[[bytes], int]
HASHES: dict[str, Hash] = {"SHA-1": sha1_hash32, "CRC-32": zlib.crc32}
WARM_UPS = 3
FILES = ("suspicious.parquet", "sources.parquet")


def with_sortyard(queries: DataFrame, sources: DataFrame) -> Pairs:
    rows = documents(queries, "id", "text", F.lit(None), QUERY)
    rows = rows.union(documents(sources, "id", "text", F.lit(None), SOURCE))
    with whole_texts(10_000), ExitStack() as cleanup:
        fresh = cleanup.enter_context(held(fingerprinted(rows)))
        found = find_candidates(fresh, ReuseSettings.model_fields["common"].default, cleanup).found
        names = dict(fresh.select("key", "id").toPandas().to_numpy())
        pairs = found.select("key", "source").dropna().toPandas().to_numpy()
    return {(names[key], names[source]) for key, source in pairs}


def with_mllib(queries: DataFrame, sources: DataFrame, permutations: int) -> Pairs:
    stages = [
        RegexTokenizer(inputCol="text", outputCol="words", pattern=r"\W+"),
        NGram(n=3, inputCol="words", outputCol="shingles"),
        HashingTF(inputCol="shingles", outputCol="set", numFeatures=1 << 26, binary=True),
        MinHashLSH(inputCol="set", outputCol="hashes", numHashTables=permutations, seed=0),
    ]
    model = Pipeline(stages=stages).fit(sources)

    def hashed(frame: DataFrame, name: str) -> DataFrame:
        rows = model.transform(frame).select(F.col("id").alias(name), F.posexplode_outer("hashes"))
        return rows.select(name, "pos", vector_to_array(F.col("col"))[0].alias("hash"))

    pairs = hashed(queries, "query").join(hashed(sources, "source").hint("merge"), ["pos", "hash"])
    return set(pairs.select("query", "source").distinct().toPandas().itertuples(index=False, name=None))


def sketches(texts: list[str], permutations: int, hashed: Hash) -> list[datasketch.LeanMinHash]:
    split = (re.findall(r"\w+", text.lower()) for text in texts)
    shingles = ({" ".join(three).encode() for three in zip(w, w[1:], w[2:], strict=False)} for w in split)
    made = datasketch.MinHash.generator(shingles, num_perm=permutations, hashfunc=hashed)
    return [datasketch.LeanMinHash(each) for each in made]


def with_datasketch(data: Path, pool: Pool, permutations: int, hashed: Hash) -> Pairs:
    def sketched(file: str) -> dict[str, datasketch.LeanMinHash]:
        table = pd.read_parquet(data / file)
        chunks = [table.text[at : at + 100].tolist() for at in range(0, len(table), 100)]
        done = pool.imap(partial(sketches, permutations=permutations, hashed=hashed), chunks)
        return dict(zip(table.id, (each for chunk in done for each in chunk), strict=True))

    queries, sources = map(sketched, FILES)
    index = datasketch.MinHashLSH(num_perm=permutations, params=(permutations, 1))
    for name, sketch in sources.items():
        index.insert(name, sketch, check_duplication=False)
    return {(name, source) for name, sketch in queries.items() for source in index.query(sketch)}


def measure(name: str, find: Callable[[], Pairs], runs: int, true: Pairs) -> None:
    seconds = []
    for _ in range(WARM_UPS + runs):
        started = time.perf_counter()
        pairs = find()
        seconds.append(time.perf_counter() - started)
    seconds = seconds[WARM_UPS:]
    spread = f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"
    print(f"{name}: {spread}, {len(pairs):,} pairs, recall {len(pairs & true) / len(true):.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--permutations", type=int, default=128)
    parser.add_argument("--peers", nargs="*", default=["datasketch", "mllib"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    data = options.data / "pan13"
    judged = pd.read_csv(data / "pairs.csv").query("n_cases > 0")
    timed = partial(measure, runs=options.runs, true=set(zip(judged.susp_id, judged.src_id, strict=True)))
    with multiprocessing.Pool(CORES) as pool:
        for name, hashed in HASHES.items() if "datasketch" in options.peers else ():
            timed(f"datasketch, {name}", partial(with_datasketch, data, pool, options.permutations, hashed))
    with tempfile.TemporaryDirectory() as home:
        queries, sources = (session(home).read.parquet(str(data / file)) for file in FILES)
        timed("Sortyard", partial(with_sortyard, queries, sources))
        if "mllib" in options.peers:
            timed("MLlib", partial(with_mllib, queries, sources, options.permutations))


if __name__ == "__main__":
    main()
