"""One fit on instacart's titles beside the peers', features included, and the whole of `train`.

python benchmarks/training_speed.py DATA
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import peers
import sortyard
from sortyard.learners.linear.fitting import Problem, usual_penalty
from sortyard.settings.learning import Method
from whole_command import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    path = parser.parse_args().data / "instacart/train.parquet"
    rows = pd.read_parquet(path)
    labels, classes = pd.factorize(rows.label)
    examples = pd.DataFrame({"text": rows.text, "label": labels, "share": 1.0})
    with tempfile.TemporaryDirectory() as home:
        settings = {"text": "text", "label": "label", "model": "m", "home": home}
        print("sortyard train, from the shell:", measure("train", input=path, **settings), flush=True)
        sortyard.train(input=rows[:2000], **settings | {"model": "warm-up"})
        works: dict[str, Callable[[], object]] = {
            "one fit": lambda: Problem(examples, len(classes)).fit(usual_penalty(Method())),
            "train, in a running Spark": lambda: sortyard.train(input=path, **settings | {"model": "again"}),
            "one fit of scikit-learn": lambda: peers.fit_scikit_learn(rows),
            "one fit of fastText": lambda: peers.fit_fasttext(rows),
        }
        for name, work in works.items():
            started = time.perf_counter()
            work()
            print(f"{name}: {time.perf_counter() - started:.1f} s", flush=True)


if __name__ == "__main__":
    main()
