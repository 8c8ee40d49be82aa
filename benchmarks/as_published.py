"""Read files as their makers saved them, and compare every cell with an independent reading.

python benchmarks/as_published.py DATA
"""

import csv
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.externals import _arff

import sortyard
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading

Peer = Callable[[Path], pd.DataFrame]
AS_TEXT: dict[str, Any] = {"dtype": str, "keep_default_na": False}


def by_pandas(**options: Any) -> Peer:
    return partial(pd.read_csv, **AS_TEXT, **options)


def by_liac(path: Path) -> pd.DataFrame:
    return pd.DataFrame(_arff.loads(path.read_text())["data"])


def cases(folder: Path) -> list[tuple[str, dict[str, str], int, Peer]]:
    """Each file, the flag that it needs, its number of rows and another reader of it."""
    tabs = by_pandas(sep="\t", header=None, quoting=csv.QUOTE_NONE)
    arff = {"diabetes": 768, "credit-g": 1000, "labor": 57, "ReutersCorn-test": 604, "medical": 978}
    return [
        ("SMSSpamCollection", {"columns": "label,text"}, 5574, tabs),
        ("instacart-products.csv", {"columns": "id,name,aisle,department"}, 49688, by_pandas(header=None)),
        ("lazada-products.csv", {}, 1000, by_pandas()),
        ("pricecatcher-items.csv", {}, 756, by_pandas()),
        ("student-mat.csv", {}, 395, by_pandas(sep=";")),
        *((f"{name}.arff", {}, rows, by_liac) for name, rows in arff.items()),
        *(
            ("ecoicop.xlsx", {"sheet": name}, 17099, partial(pd.read_excel, sheet_name=name, **AS_TEXT))
            for name in pd.ExcelFile(folder / "ecoicop.xlsx").sheet_names
        ),
    ]


def asks_for(flag: str, path: Path) -> bool:
    try:
        read_table(Reading(input=path))
    except sortyard.SortyardError as error:
        return f"--{flag}" in str(error)
    return False


def cells(rows: Any) -> list[list[Any]]:
    return [["" if pd.isna(cell) else cell for cell in row] for row in rows]


def main(data: Path) -> int:
    folder, faults = data / "as-published", 0
    sortyard.session(tempfile.mkdtemp())
    for name, flags, rows, peer in cases(folder):
        started = time.perf_counter()
        found = cells(read_table(Reading.gather({"input": folder / name, **flags})).frame.collect())
        seconds = time.perf_counter() - started
        wanted = cells(peer(folder / name).to_numpy().tolist())
        differing = sum(ours != theirs for ours, theirs in zip(found, wanted, strict=False))
        right = len(found) == rows and not differing and all(asks_for(flag, folder / name) for flag in flags)
        faults += not right
        shape = f"{len(found):,} rows, {len(found[0]):,} columns, {differing} differ, {seconds:.1f} s"
        print("right" if right else "WRONG", name, *flags.values(), shape)
    return min(faults, 1)


if __name__ == "__main__":
    raise SystemExit(main(Path(sys.argv[1])))
