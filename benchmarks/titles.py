"""Millions of titles made from real ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROWS_IN_FILE = 500_000
SIZES = pa.array([f"{amount}{unit}" for amount in range(10, 1000, 10) for unit in ("g", "ml", "kg", "l")])


def mixed(real: pd.Series, picks: np.ndarray, first_id: int = 0) -> pa.Array:
    """The first word of one title, a picked title and a size; one in five ends with a code of its own."""
    random, rows = np.random.default_rng(first_id), len(picks)
    ids = np.arange(first_id, first_id + rows)
    codes = pc.binary_join_element_wise("A", pa.array(ids * 7919 + 10**7).cast(pa.string()), "")
    parts = (
        pa.array(real.str.split().str[0]).take(random.integers(0, len(real), rows)),
        pa.array(real).take(picks),
        SIZES.take(random.integers(0, len(SIZES), rows)),
        pc.if_else(ids % 5 == 0, codes, None),
    )
    return pc.binary_join_element_wise(*parts, " ", null_handling="skip")


def write_titles(real: pd.Series, rows: int, folder: Path) -> None:
    """Parquet files of `id` and `text`."""
    folder.mkdir(parents=True)
    for first in range(0, rows, ROWS_IN_FILE):
        ids = np.arange(first, min(rows, first + ROWS_IN_FILE))
        picks = np.random.default_rng([first, 1]).integers(0, len(real), len(ids))
        pq.write_table(pa.table({"id": ids, "text": mixed(real, picks, first)}), folder / f"{first}.parquet")
