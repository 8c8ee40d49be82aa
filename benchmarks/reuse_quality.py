"""How well `reuse` finds PAN 2013's passages, and tells Clough and Stevenson's copied answers from the rest.

    python benchmarks/reuse_quality.py DATA

All suspicious documents are run against all sources, and the judged pairs are scored by PAN's macro-averaged
measures. The thresholds were tuned on the suspicious documents whose id has an even CRC-32.

Collections of abstracts are compared with themselves, as they are and again with rewritten excerpts planted.
"""

import argparse
import random
import tempfile
import zlib
from collections import defaultdict
from itertools import cycle, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

import sortyard

PAIR = ["id", "source_id"]
SPANS = ["start", "end", "source_start", "source_end"]


def overlaps(these: pd.DataFrame, those: pd.DataFrame) -> pd.DataFrame:
    """For each of these passages, how many of those overlap it in both texts, and the share they cover."""
    others = defaultdict(list)
    for pair, spans in zip(those[PAIR].itertuples(index=False), those[SPANS].to_numpy(), strict=True):
        others[pair].append(spans.reshape(2, 2))
    rows = []
    for pair, spans in zip(these[PAIR].itertuples(index=False), these[SPANS].to_numpy(), strict=True):
        own = spans.reshape(2, 2)
        met = [each for each in others[pair] if ((each[:, 0] < own[:, 1]) & (own[:, 0] < each[:, 1])).all()]
        sides = [(set(range(*own[side])), [range(*each[side]) for each in met]) for side in range(2)]
        missed = sum(len(characters.difference(*ranges)) for characters, ranges in sides)
        rows.append((len(met), 1 - missed / np.diff(own).sum()))
    return pd.DataFrame(rows, columns=["count", "share"])


def measures(pairs: pd.DataFrame, cases: pd.DataFrame, passages: pd.DataFrame) -> dict[str, float]:
    cases, passages = cases.merge(pairs[PAIR]), passages.merge(pairs[PAIR])
    figures: dict[str, float] = {"cases": len(cases), "passages": len(passages)}
    if cases.empty:
        return figures
    found = overlaps(cases, passages)
    recall, precision = found["share"].mean(), overlaps(passages, cases)["share"].mean()
    granularity = found["count"][found["count"] > 0].mean()
    plagdet = 2 * recall * precision / (recall + precision) / np.log2(1 + granularity)
    return figures | {
        "plagdet": plagdet,
        "precision": precision,
        "recall": recall,
        "granularity": granularity,
    }


def reuse(home: Path, name: str, **tables: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    summary = sortyard.reuse(text="text", id="id", output=home / f"{name}.parquet", home=home, **tables)
    return pd.read_parquet(summary["output"]), pd.read_parquet(summary["passages_output"])


def pan(data: Path, home: Path) -> pd.DataFrame:
    _, passages = reuse(home, "pan", input=data / "suspicious.parquet", against=data / "sources.parquet")
    names = {"susp_id": "id", "src_id": "source_id", "this_offset": "start", "source_offset": "source_start"}
    pairs, cases = (pd.read_csv(data / f"{name}.csv").rename(columns=names) for name in ("pairs", "cases"))
    cases = cases.assign(
        end=cases.start + cases.this_length, source_end=cases.source_start + cases.source_length
    )
    unjudged = len(passages) - len(passages.merge(pairs[PAIR].drop_duplicates()))
    print(f"{len(passages):,} passages, {unjudged:,} of them in pairs that are not judged")
    unseen = pairs.id.map(lambda name: zlib.crc32(name.encode()) % 2 == 1)
    parts = {"all": pairs, "tuning half": pairs[~unseen], "other half": pairs[unseen]}
    parts |= {f"other half, {kind}": part for kind, part in pairs[unseen].groupby("kind")}
    parts |= {f"all, {kind}": part for kind, part in pairs.groupby("kind")}
    return pd.DataFrame({name: measures(part, cases, passages) for name, part in parts.items()}).T


def short_answers(data: Path, home: Path) -> dict[str, int]:
    """How many of the 95 a threshold gets right that was chosen without them."""
    texts = pd.read_parquet(data / "answers.parquet")
    answers, sources = texts[texts.label != "orig"], texts[texts.label == "orig"]
    shares, _ = reuse(home, "answers", input=answers, against=sources)
    joined = answers.merge(shares, on="id")
    copied, stump = joined.label != "non", DecisionTreeClassifier(max_depth=1)
    folds = {"five folds": StratifiedKFold(5, shuffle=True, random_state=0), "leave one out": LeaveOneOut()}
    return {
        name: int((cross_val_predict(stump, joined[["reused_share"]], copied, cv=cv) == copied).sum())
        for name, cv in folds.items()
    }


def planted(texts: pd.Series, words: int, changed: float, draw: random.Random) -> tuple[str, str]:
    """A source's id, and an excerpt with a share of its words dropped, moved or replaced by others' words."""
    source = draw.choice(texts.index)
    start, excerpt = draw.randrange(len(texts[source].split()) - words), []
    for word in texts[source].split()[start : start + words]:
        if draw.random() >= changed:
            excerpt.append(word)
        elif (change := draw.choice(["drop", "move", "replace"])) == "move":
            excerpt.insert(max(0, len(excerpt) - draw.randint(1, 4)), word)
        elif change == "replace":
            excerpt.append(draw.choice(texts.iloc[draw.randrange(len(texts))].split()))
    return source, " ".join(excerpt)


def abstracts(data: Path, home: Path) -> dict[str, int]:
    """Undated, so that a passage counts for both documents."""
    table = pd.read_parquet(data / "abstracts.parquet", columns=["id", "text"])
    shares, passages = reuse(home, data.name, input=table)
    figures = {"abstracts": len(table), "with a passage": passages.id.nunique()}
    figures["share over .5"] = (shares.reused_share > 0.5).sum()
    texts, draw, cases = table.set_index("id").text, random.Random(1), []
    long = texts[texts.str.split().str.len() > 100]
    hosts, kinds = long.sample(300, random_state=1), cycle(product((40, 80), (0.1, 0.2, 0.35)))
    for (host, text), kind in zip(hosts.items(), kinds, strict=False):
        source, excerpt = planted(long.drop(hosts.index), *kind, draw)
        cut = text.find(". ", len(text) // 3) + 2
        texts[host] = f"{text[:cut]}{excerpt}. {text[cut:]}"
        cases.append((host, source, "of 50 planted: {} words, {:.0%} changed".format(*kind)))
    _, passages = reuse(home, f"{data.name}-planted", input=texts.reset_index())
    found = pd.DataFrame(cases, columns=[*PAIR, "kind"]).merge(passages[PAIR].drop_duplicates())
    return figures | dict(found.groupby("kind").size())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--abstracts", nargs="*", default=["jptiik", "ohsumed"])
    options = parser.parse_args()
    data = options.data
    with tempfile.TemporaryDirectory() as home:
        print(pan(data / "pan13", Path(home)).round(3).to_string(), flush=True)
        print("short answers, right of 95:", short_answers(data / "short-answers", Path(home)))
        print(pd.DataFrame({name: abstracts(data / name, Path(home)) for name in options.abstracts}))


if __name__ == "__main__":
    main()
