"""Inputs of any size, made from the public sets."""

import random
import string
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from sortyard.reuse.made_up import LICENCE
from titles import ROWS_IN_FILE, mixed


def write_months(real: pd.Series, products: int, work: Path) -> None:
    """The first month as CSV and as Parquet, and the second as Parquet.

    Products have a 13-digit text id and a price. In the second month 2% have left, 2% are new and 0.2% are
    renamed, and the rows come in another order.
    """
    chance, arrivals = np.random.default_rng(0), products // 50
    total = products + arrivals
    titles = mixed(real, chance.integers(0, len(real), total))
    longer = pc.binary_join_element_wise(titles, "nowość", " ")
    renamed = pc.if_else(chance.random(total) < 0.002, longer, titles)
    ids = pa.array(5_900_000_000_000 + chance.choice(10**10, total, replace=False)).cast(pa.string())
    for folder, texts, first in (("1.csv", titles, 0), ("1", titles, 0), ("2", renamed, arrivals)):
        table = pa.table({"id": ids, "text": texts, "price": chance.integers(50, 5000, total) / 100})
        rows = first + chance.permutation(products)
        write, suffix = (pyarrow.csv.write_csv, "csv") if "." in folder else (pq.write_table, "parquet")
        (work / folder).mkdir()
        for start in range(0, products, ROWS_IN_FILE):
            write(table.take(rows[start : start + ROWS_IN_FILE]), work / folder / f"{start}.{suffix}")


def coded_titles(real: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Titles mixed from real ones, each with the label of its main part."""
    picks = np.random.default_rng(1).integers(0, len(real), rows)
    return pd.DataFrame({"text": mixed(real.text, picks).to_pandas(), "label": real.label.to_numpy()[picks]})


def edition(table: pd.DataFrame, number: int) -> pd.DataFrame:
    """Documents with all but the 200 most frequent words respelled, each ending in the same licence.

    Two editions share stock phrases and little else.
    """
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
