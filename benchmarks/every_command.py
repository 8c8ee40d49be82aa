"""Time and peak memory of each command, at a usual size and at ten times that.

    python benchmarks/every_command.py DATA [--times 1 10] [--only titles table] [--through spark-submit]

Each command has a process of its own, so its time includes starting Spark. `demo` has no size.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from inputs import coded_titles, edition, write_months
from whole_command import INTERFACES, Measured, measure

PRODUCTS, CODED, ABSTRACTS, DOCUMENTS, BATCH, DISTRICTS = 1_000_000, 50_000, 1600, 2500, 500, 2064
Run = Callable[..., Measured]
Runs = Iterator[tuple[str, Measured]]


def titles(data: Path, times: float, home: Path, run: Run) -> Runs:
    """An office's two months."""
    real = pd.read_parquet(data / "ecoicop/train.parquet")
    coded, ledger = home / "coded.parquet", home / "ledger"
    coded_titles(real, int(CODED * times)).to_parquet(coded)
    write_months(real.text, int(PRODUCTS * times), home)
    yield "train", run("train", input=coded, text="text", label="label", model="food")
    yield "evaluate", run("evaluate", input=coded, model="food")
    yield "promote", run("promote", model="food/1")
    yield "ingest", run("ingest", input=home / "1.csv", output=home / "ingested")
    yield "describe", run("describe", input=home / "1")
    yield "score", run("score", model="food", input=home / "1", output=home / "plain")
    scoring = partial(run, "score", model="food", id="id", ledger=ledger, output=home / "prices")
    for month in "12":
        yield f"score --ledger, month {month}", scoring(input=home / month, period=f"2027-0{month}")
    yield "review export", run("review export", ledger=ledger, output=home / "review.xlsx")
    review = pd.read_excel(home / "review.xlsx", dtype=str)
    review.assign(confirm="yes").to_excel(home / "answers.xlsx", index=False)
    yield "review import", run("review import", ledger=ledger, input=home / "answers.xlsx")
    yield "audit", run("audit", ledger=ledger)
    yield "explain", run("explain", ledger=ledger, product=review.id[0])
    yield "codes", run("codes", ledger=ledger, output=home / "codes")
    moved = real.label.value_counts().index[:3]
    pd.DataFrame({"old": moved, "new": moved + " 2"}).to_csv(home / "mapping.csv", index=False)
    yield "recode", run("recode", ledger=ledger, mapping=home / "mapping.csv")


def abstracts(data: Path, times: float, home: Path, run: Run) -> Runs:
    """`cluster` finds the vectors that `embed` left in the cache."""
    pd.read_parquet(data / "arxiv/abstracts.parquet")[: int(ABSTRACTS * times)].to_parquet(home / "a.parquet")
    run = partial(run, input=home / "a.parquet", text="text", id="id")
    yield "embed", run("embed", output=home / "vectors")
    yield "cluster", run("cluster", model="topics", output=home / "placed")


def documents(data: Path, times: float, home: Path, run: Run) -> Runs:
    """A collection is compared with itself and filed in an index; then a batch is checked against that."""
    table = pd.concat(map(pd.read_parquet, sorted(data.glob("pan13/*.parquet"))), ignore_index=True)
    table = table.sample(DOCUMENTS, random_state=0, ignore_index=True)
    (home / "all").mkdir()
    for number in range(max(1, int(times))):
        edition(table, number).to_parquet(home / f"all/{number}.parquet", row_group_size=1000)
    batch = edition(table, 0).sample(BATCH, random_state=0)
    batch.assign(id=batch.id + "-again").to_parquet(home / "batch.parquet")
    run = partial(run, "reuse", text="text", id="id", output=home / "out", index=home / "index")
    yield "reuse", run(input=home / "all")
    yield "reuse, a batch", run(input=home / "batch.parquet")


def table(data: Path, times: float, home: Path, run: Run) -> Runs:
    districts = pd.read_parquet(data / "housing/housing.parquet")
    districts.sample(int(DISTRICTS * times), random_state=0).to_parquet(home / "table.parquet", index=False)
    yield "compare", run("compare", input=home / "table.parquet", label="median_house_value")


WORKS: dict[str, Callable[[Path, float, Path, Run], Runs]] = {
    work.__name__: work for work in (titles, abstracts, documents, table)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--times", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--only", nargs="+", choices=list(WORKS), default=list(WORKS))
    parser.add_argument("--through", choices=INTERFACES, default="command")
    options = parser.parse_args()
    for name in options.only:
        for times in options.times:
            with tempfile.TemporaryDirectory() as home:
                run = partial(measure, through=options.through, home=home)
                for command, measured in WORKS[name](options.data, times, Path(home), run):
                    print(f"{command}, {times:g}x: {measured}", flush=True)


if __name__ == "__main__":
    main()
