"""Default settings on each data set's test part, and with --peers scikit-learn and fastText beside them.

python benchmarks/classification_quality.py DATA [--peers]
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

import peers
import sortyard

CASES: list[tuple[str, dict[str, Any]]] = [
    ("ecoicop", {"precision": 0.98}),
    ("instacart", {}),
    ("sms-spam", {}),
    ("davidson", {"metric": "macro_f1"}),
]
FIGURES = "{accuracy:.4f} / {macro_f1:.4f}, calibration error {calibration_error:.3f}, {auto_share:.1%} auto"
LEFT_OUT = ["household", "personal care"]


def train(rows: Any, home: str, **options: Any) -> str:
    summary = sortyard.train(input=rows, text="text", label="label", model="m", home=home, **options)
    return f"m/{summary['version']}"


def evaluate(model: str, rows: Any, home: str) -> str:
    summary = sortyard.evaluate(model=model, input=rows, home=home)
    right = f", {summary['auto_precision']:.1%} of those right" if summary["auto_share"] else ""
    return FIGURES.format(**summary) + right


def show_peers(coded: pd.DataFrame, test: pd.DataFrame, balanced: bool) -> None:
    answers = {
        "scikit-learn": peers.fit_scikit_learn(coded, balanced).predict(test.text),
        "fastText": peers.ask_fasttext(peers.fit_fasttext(coded), test.text)[0],
    }
    for name, found in answers.items():
        accuracy, f1 = accuracy_score(test.label, found), f1_score(test.label, found, average="macro")
        print(f"  {name}: {accuracy:.4f} / {f1:.4f}", flush=True)


def show_strangers(data: Path, whole: str, home: str) -> None:
    """Train without two departments: how many of their titles are coded, and what it costs the rest."""
    coded, test = (pd.read_parquet(data / f"instacart/{part}.parquet") for part in ("train", "test"))
    model, strange = train(coded[~coded.parent.isin(LEFT_OUT)], home), test.parent.isin(LEFT_OUT)
    print("instacart without", LEFT_OUT)
    print("  their titles:", evaluate(model, test[strange], home))
    print("  other titles:", evaluate(model, test[~strange], home))
    print("  other titles, by the whole model:", evaluate(whole, test[~strange], home))
    decision: Any = (loaded := sortyard.load_model(model, home=home)).stages[-1]
    decision.least_familiarity = 0
    ungated = loaded.transform(sortyard.session().createDataFrame(test[~strange])).where("status = 'auto'")
    print(f"  other titles, with no test of familiarity: {ungated.count() / (~strange).sum():.1%} auto")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", action="store_true")
    arguments, models = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as home:
        for name, options in CASES:
            coded, test = (arguments.data / name / f"{part}.parquet" for part in ("train", "test"))
            models[name] = train(coded, home, **options)
            print(name, options, evaluate(models[name], test, home), flush=True)
            if arguments.peers:
                show_peers(pd.read_parquet(coded), pd.read_parquet(test), balanced="metric" in options)
        show_strangers(arguments.data, models["instacart"], home)


if __name__ == "__main__":
    main()
