"""How often the audit's interval covers the truth, and how many more errors the targeted queue finds.

    python benchmarks/monthly_audit.py DATA [--set ecoicop] [--draws 200]

A model with default settings learns from the training part, and the test part is scored into a ledger. The
true labels stand in for the reviewer. The draws use the sampling and the interval of `review export` and
`audit`. A random queue of n rows finds, on average, n times the error rate of all rows.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import sortyard
from sortyard.coding import audit
from sortyard.coding.ledger import Ledger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", default="ecoicop")
    parser.add_argument("--draws", type=int, default=200)
    options = parser.parse_args()
    folder = options.data / options.set
    test = pd.read_parquet(folder / "test.parquet", columns=["id", "text", "label"]).astype({"id": str})
    truth = test.set_index("id").label
    with tempfile.TemporaryDirectory() as work:
        common = {"home": work, "ledger": f"{work}/ledger"}
        sortyard.train(input=folder / "train.parquet", text="text", label="label", model="m", home=work)
        sortyard.score(model="m", input=test[["id", "text"]], id="id", output=f"{work}/scored", **common)
        ledger = Ledger.open(common["ledger"], Path(work))
        standing = ledger.standing().coalesce(1).cache()
        rows = standing.select("product", "code", "status").toPandas().set_index("product")
        wrong = rows.code != truth[rows.index]
        precision = 1 - wrong[rows.status == "auto"].mean()
        print(f"{len(rows):,} products, {wrong.mean():.1%} wrong; {(rows.status == 'auto').mean():.1%} auto")

        for size in (50, 100, 1000):
            sortyard.review_export(output=f"{work}/{size}.csv", size=size, audit=0, **common)
            queue = wrong[pd.read_csv(f"{work}/{size}.csv", dtype=str).id]
            found, chance = queue.sum(), len(queue) * wrong.mean()
            print(f"Queue of {len(queue)}: {found} errors, {chance:.1f} at random: {found / chance:.1f}x")

        covered, widths = 0, []
        for seed in range(options.draws):
            drawn = audit.sample(standing, 200, seed, ledger.book.decided).select("product").collect()
            low, high = audit.interval(int((~wrong[[row.product for row in drawn]]).sum()), len(drawn))
            covered += low <= precision <= high
            widths.append(high - low)
        print(
            f"The interval covers the true precision, {precision:.2%}, in {covered} of {options.draws} "
            f"draws of 200; its mean width is {100 * sum(widths) / len(widths):.1f} points."
        )


if __name__ == "__main__":
    main()
