"""The four networks with default settings: trained on each data set's training part, judged on its test part.

python benchmarks/networks.py DATA [--learners cnn lstm]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

from classification_quality import evaluate, train

CASES: list[tuple[str, str, dict[str, Any]]] = [
    ("cnn", "sms-spam", {}),
    ("lstm", "sms-spam", {}),
    ("cnn", "davidson", {"metric": "macro_f1"}),
    ("lstm", "davidson", {"metric": "macro_f1"}),
    ("cnn", "davidson", {"metric": "macro_f1", "representation": "skipgram"}),
    ("frozen-encoder", "davidson", {"metric": "macro_f1"}),
    ("tuned-encoder", "davidson", {"metric": "macro_f1"}),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--learners", nargs="+", default=[learner for learner, _, _ in CASES])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for learner, name, options in CASES:
            if learner in arguments.learners:
                coded, test = (arguments.data / name / f"{part}.parquet" for part in ("train", "test"))
                model = train(coded, home, learner=learner, **options)
                print(learner, name, options, evaluate(model, test, home), flush=True)


if __name__ == "__main__":
    main()
