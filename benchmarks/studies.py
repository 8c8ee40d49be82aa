"""Run the recipes of four published studies on public data, and `compare` with its defaults.

    python benchmarks/studies.py DATA [NAME ...]

The product titles are samples of the study's own sizes from the five largest classes of a set. The
plagiarism recipe runs on the short answers, with the share that `reuse` finds as the label and counts
of their words and sentences as the columns, and on the housing table, which has gaps and outliers.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import sortyard

CONF = Path(__file__).parents[1] / "conf"


def five_classes(path: Path, rows: int) -> pd.DataFrame:
    titles = pd.read_parquet(path).query("label != 'missing'")
    return titles[titles.label.isin(titles.label.value_counts().index[:5])].sample(rows, random_state=0)


def short_answers(data: Path, home: Path) -> pd.DataFrame:
    texts = pd.read_parquet(data / "short-answers/answers.parquet")
    answers, sources = texts[~texts.id.isin(texts.source_id)], texts[texts.id.isin(texts.source_id)]
    outputs = {"output": home / "reused.parquet", "passages": home / "passages"}
    sortyard.reuse(input=answers, against=sources, text="text", id="id", home=home, **outputs)
    rows = answers.merge(pd.read_parquet(outputs["output"]), on="id")
    patterns = {
        "words": r"\w+",
        "long_words": r"\w{9,}",
        "sentences": r"[.!?]",
        "commas": ",",
        "brackets": r"\(",
    }
    counts = {name: rows.text.str.count(pattern) for name, pattern in patterns.items()}
    return rows[["id", "task", "reused_share"]].assign(**counts)


def runs(data: Path, home: Path) -> dict[str, Callable[[], dict[str, Any]]]:
    titles, moderation, student, plagiarism = (
        {"config": CONF / f"{name}-study.yaml"}
        for name in ("product-title", "moderation", "student", "plagiarism")
    )
    students = {"input": data / "students/maths.parquet", "label": "label"}
    housing = {"input": data / "housing/housing.parquet", "label": "median_house_value"}
    spam = {"input": str(data / "sms-spam/*.parquet")}
    networks = {"learners": "cnn,lstm,frozen-encoder", "representations": "words"}
    return {
        "titles-ecoicop": lambda: titles | {"input": five_classes(data / "ecoicop/train.parquet", 447)},
        "titles-instacart": lambda: titles | {"input": five_classes(data / "instacart/train.parquet", 684)},
        "moderation-spam": lambda: moderation | spam,
        "moderation-tweets": lambda: moderation | {"input": str(data / "davidson/*.parquet")},
        "moderation-networks": lambda: moderation | spam | networks,
        "student": lambda: student | students,
        "plagiarism-answers": lambda: plagiarism | {"input": short_answers(data, home)},
        "plagiarism-housing": lambda: plagiarism | housing,
        "default-students": lambda: students,
        "default-housing": lambda: housing,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="the runs to make; by default all")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        known = runs(arguments.data, Path(home))
        for name in arguments.names or known:
            settings, started = known[name](), time.perf_counter()
            summary = sortyard.compare(home=home, **settings)
            print(f"== {name}, {time.perf_counter() - started:.0f} s\n{summary!r}", flush=True)


if __name__ == "__main__":
    main()
