"""Twelve months of an office, made from ecoicop, with the true labels standing in for the reviewer.

    python benchmarks/monthly_replay.py DATA

The first model learns from 2,000 titles; the rest are products. 4,000 are on sale. Each month 900 leave, 800
arrive, 100 that left come back, 2% are renamed and 2% are respelled in capitals. The reviewer does a queue of
400 and an audit of 100. After every third month the model is retrained with the ledger and promoted, and
the seventh month is rescored. The first model's own share on each month's arrivals is the control.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sortyard
from sortyard.coding.ledger import Ledger

FIRST_SET, ON_SALE, ARRIVING, RETURNING = 2000, 4000, 800, 100
RESCORED = 7


def months(pool: pd.DataFrame) -> list[pd.DataFrame]:
    random, pool = np.random.default_rng(0), pool.copy()
    on_sale, seen, found = pool.index[:ON_SALE], ON_SALE, []
    for _ in range(12):
        found.append(pool.loc[on_sale].assign(price=random.integers(50, 5000, ON_SALE) / 100))
        gone = pool.index[:seen].difference(on_sale)
        back = random.permutation(gone)[:RETURNING]
        staying = random.permutation(on_sale)[: ON_SALE - ARRIVING - len(back)]
        renamed, respelled = staying[: ON_SALE // 50], staying[ON_SALE // 50 : ON_SALE // 25]
        pool.loc[renamed, "text"] += random.choice([" nowość", " XXL", " promocja 2+1"], len(renamed))
        pool.loc[respelled, "text"] = pool.text[respelled].str.upper()
        on_sale = pd.Index([*staying, *back, *pool.index[seen : seen + ARRIVING]], name="id")
        seen += ARRIVING
    return found


def causes_of_changes(
    outputs: list[pd.DataFrame], reviewed: list[set[str]], ledger: pd.DataFrame
) -> Counter[str]:
    """For each change of code between two sightings, the ledger's cause, if the replay bears it out."""
    causes, last = Counter[str](), dict[str, Any]()
    histories = dict(list(ledger.sort_values("entry").groupby("product")))
    for month, output in enumerate(outputs, 1):
        for product, now in zip(output.index, output.assign(month=month).itertuples(), strict=True):
            before, last[product] = last.get(product), now
            if before is None or before.prediction == now.prediction:
                continue
            happened = {
                "review": any(product in each for each in reviewed[before.month - 1 : month - 1]),
                "text_changed": before.text.upper() != now.text.upper(),
                "rescore": month == RESCORED,
            }
            rows = histories[product]
            between = rows.period.between(f"2027-{before.month:02d}", f"2027-{month:02d}")
            moves = rows[between & (rows.code == now.prediction) & (rows.previous_code != rows.code)]
            cause = moves.cause.iloc[-1] if len(moves) else ""
            causes[cause if happened.get(cause) else "unexplained"] += 1
    return causes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parts = [parser.parse_args().data / f"ecoicop/{part}.parquet" for part in ("train", "test")]
    titles = pd.concat(map(pd.read_parquet, parts)).astype({"id": str}).set_index("id")[["text", "label"]]
    titles = titles.sample(frac=1, random_state=0)
    first_set, pool = titles[:FIRST_SET], titles[FIRST_SET:]
    with tempfile.TemporaryDirectory() as folder:
        work, reviewed, table = Path(folder), [], []
        outputs: list[pd.DataFrame] = []
        common = {"home": work, "ledger": work / "ledger"}
        learning = {"input": first_set, "text": "text", "label": "label", "model": "food"}
        sortyard.train(**learning, home=work)
        sortyard.score(model="food", input=pool.reset_index(), output=work / "control.parquet", home=work)
        control = pd.read_parquet(work / "control.parquet").set_index("id").status == "auto"
        # The office knows its classification, also the codes that the first set happens to lack.
        codes = pd.DataFrame({"code": titles.label.unique(), "title": ""})
        for month, products in enumerate(months(pool), 1):
            period, prices, review = f"2027-{month:02d}", work / f"{month}.parquet", work / f"{month}.csv"
            given = {
                "input": products.drop(columns="label").reset_index(),
                "period": period,
                "output": prices,
            }
            scored = sortyard.score(model="food", id="id", rescore=month == RESCORED, **given, **common)
            output = pd.read_parquet(prices).set_index("id")
            arrivals = output.drop(
                index=[each for earlier in outputs for each in earlier.index], errors="ignore"
            )
            automatic = arrivals[arrivals.status == "auto"]
            outputs.append(output)
            sortyard.review_export(input=prices, output=review, size=400, audit=100, **common)
            sheet = pd.read_csv(review, dtype=str)
            sheet.assign(label=sheet.id.map(pool.label)).to_csv(review, index=False)
            sortyard.review_import(input=review, taxonomy=codes, **common)
            reviewed.append(set(sheet.id))
            table.append(
                {
                    **{key: scored[key] for key in ("version", "new", "changed", "moved")},
                    "arrivals_auto": len(automatic) / len(arrivals),
                    "control": control[arrivals.index].mean(),
                    "their_precision": (automatic.prediction == pool.label[automatic.index]).mean(),
                    "all_right": (output.prediction == pool.label[output.index]).mean(),
                }
            )
            if month in (3, 6, 9):
                sortyard.train(**learning, promote=True, **common)
        print(pd.DataFrame(table, index=range(1, 13)).round(3).to_string())
        rows = Ledger.open(str(work / "ledger"), work).rows().drop("alternatives").toPandas()
        causes = causes_of_changes(outputs, reviewed, rows)
        print(f"{causes.total()} changes of code: {dict(causes)}; unexplained: {causes['unexplained']}")
        sortyard.codes(period="2027-02", output=work / "again.parquet", **common)
        again = pd.read_parquet(work / "again.parquet").set_index("id").prediction[outputs[1].index]
        print(f"February's codes, reproduced after December: {(again == outputs[1].prediction).mean():.0%}")


if __name__ == "__main__":
    main()
