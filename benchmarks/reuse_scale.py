"""Time and peak memory of `reuse` from the shell, as a collection that is compared with itself grows.

    python benchmarks/reuse_scale.py DATA [--documents 2500] [--times 1 10] [--batch 500]

A collection is so many editions of a sample of PAN 2013's documents. Each respells all but the 200 most
frequent words, so editions share stock phrases and little else. Every document ends in the same licence.
The collection is filed in an index; then a new batch is checked against the last and largest.
"""

import argparse
import random
import string
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sortyard.reuse.made_up import LICENCE
from whole_command import measure


def edition(table: pd.DataFrame, number: int) -> pd.DataFrame:
    letters = "".join(random.Random(number).sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    split = pc.split_pattern(pa.array(table.text), " ")
    coded = split.flatten().dictionary_encode()
    frequent = set(np.argsort(-np.bincount(coded.indices), kind="stable")[:200])
    words = [
        w if at in frequent else w.translate(cipher) for at, w in enumerate(coded.dictionary.to_pylist())
    ]
    texts = pc.binary_join(pa.ListArray.from_arrays(split.offsets, pa.array(words).take(coded.indices)), " ")
    return pd.DataFrame({"id": table.id + f"-{number}", "text": texts.to_pandas() + f"\n{LICENCE}"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--documents", type=int, default=2500)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--batch", type=int, default=500)
    options = parser.parse_args()
    table = pd.concat(map(pd.read_parquet, sorted(options.data.glob("pan13/*.parquet"))), ignore_index=True)
    table = table.sample(options.documents, random_state=0, ignore_index=True)
    with tempfile.TemporaryDirectory() as home:

        def run(name: str, times: int) -> None:
            places = {"input": f"{home}/{name}", "output": f"{home}/out", "index": f"{home}/index-{times}"}
            measured = measure("reuse", text="text", id="id", home=home, **places)
            facts = "{rows:,} documents, {passages:,} passages, {indexed:,} in the index"
            print(f"{facts.format(**measured.summary)}: {measured}", flush=True)

        for times in options.times:
            Path(home, f"{times}").mkdir()
            for number in range(times):
                edition(table, number).to_parquet(f"{home}/{times}/{number}.parquet", row_group_size=1000)
            run(f"{times}", times)
        if options.batch:
            batch = edition(table, 0).sample(options.batch, random_state=0)
            batch.assign(id=batch.id + "-again").to_parquet(f"{home}/batch.parquet")
            run("batch.parquet", options.times[-1])


if __name__ == "__main__":
    main()
