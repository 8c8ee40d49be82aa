"""Time and peak memory of `score` and `train` from the shell, as the table grows.

    python benchmarks/classification_scale.py DATA [--score 1000 4000000 40000000] [--train 2000000]

`train` gets titles mixed from instacart's, in 500 classes: its aisles, split by the title's first letter.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from titles import mixed, write_titles
from whole_command import measure

CLASSES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--score", type=int, nargs="*", default=[1000, 4_000_000, 40_000_000])
    parser.add_argument("--train", type=int, nargs="*", default=[2_000_000])
    options = parser.parse_args()
    food, groceries = options.data / "ecoicop/train.parquet", pd.read_parquet(options.data / "instacart")
    with tempfile.TemporaryDirectory() as home:
        titles, common = Path(home, "titles"), {"text": "text", "label": "label", "home": home}
        if options.score:
            print("train on ecoicop:", measure("train", input=food, model="food", **common), flush=True)
        for rows in options.score:
            write_titles(pd.read_parquet(food).text, rows, titles)
            measured = measure("score", model="food", input=titles, output=f"{home}/out{rows}", home=home)
            print(f"score {measured.summary['rows']:,} rows: {measured}", flush=True)
            shutil.rmtree(titles)
        labels = groceries.label + " " + groceries.text.str[0].map(lambda letter: str(ord(letter) % 4))
        usable = np.flatnonzero(labels.isin(labels.value_counts().index[:CLASSES]))
        for rows in options.train:
            picks = np.random.default_rng(1).choice(usable, rows)
            table = pa.table({"text": mixed(groceries.text, picks), "label": labels.to_numpy()[picks]})
            pq.write_table(table, f"{home}/coded.parquet", row_group_size=250_000)
            measured = measure("train", input=f"{home}/coded.parquet", model=f"m{rows}", **common)
            facts = "{rows:,} rows in {classes} classes, accuracy {accuracy:.3f}".format(**measured.summary)
            print(f"train on {facts}: {measured}", flush=True)


if __name__ == "__main__":
    main()
