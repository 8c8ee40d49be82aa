"""The first and the second month of a large ledger, beside a plain `score`.

    python benchmarks/monthly_speed.py DATA [--products 5000000]

Each command runs in a process of its own with a 4 GB driver, so its time includes starting Spark and no
month finds the JVM warm. Parquet in, Delta out. Products have a 13-digit text id and a price. In the second
month 2% have left, 2% are new and 0.2% are renamed, and the rows come in another order.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from titles import ROWS_IN_FILE, mixed
from whole_command import measure


def write_months(real: pd.Series, products: int, work: Path) -> None:
    random, arrivals = np.random.default_rng(0), products // 50
    total = products + arrivals
    titles = mixed(real, random.integers(0, len(real), total))
    renamed = pc.if_else(
        random.random(total) < 0.002, pc.binary_join_element_wise(titles, "nowość", " "), titles
    )
    ids = pa.array(5_900_000_000_000 + random.choice(10**10, total, replace=False)).cast(pa.string())
    for month, texts, first in (("1", titles, 0), ("2", renamed, arrivals)):
        table = pa.table({"id": ids, "text": texts, "price": random.integers(50, 5000, total) / 100})
        rows = first + random.permutation(products)
        (work / month).mkdir()
        for start in range(0, products, ROWS_IN_FILE):
            pq.write_table(table.take(rows[start : start + ROWS_IN_FILE]), work / month / f"{start}.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--products", type=int, default=5_000_000)
    options = parser.parse_args()
    coded = options.data / "ecoicop/train.parquet"
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_months(pd.read_parquet(coded).text, options.products, work)
        os.environ["SPARK_DRIVER_MEMORY"] = "4g"
        measure("train", input=coded, text="text", label="label", model="food", home=work)
        scoring = {"model": "food", "home": work}
        print(
            "Plain score:", measure("score", input=work / "1", output=work / "plain", **scoring), flush=True
        )
        scoring |= {"id": "id", "ledger": work / "ledger", "output": work / "prices"}
        for month in "12":
            run = measure("score", input=work / month, period=f"2027-0{month}", **scoring)
            print(f"Month {month}: {run}; {run.summary['recorded']:,} decisions recorded", flush=True)
        print("Export:", measure("review export", ledger=work / "ledger", output=work / "a.xlsx", home=work))


if __name__ == "__main__":
    main()
