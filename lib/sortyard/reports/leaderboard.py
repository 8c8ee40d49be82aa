"""The leaderboard of learners, in words, as a table, and as the content of `leaderboard.html`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sortyard.errors import listing
from sortyard.learners.comparison.leaderboard import Standing
from sortyard.metrics.curves import GRID, mean_curves
from sortyard.reports.figures import HEADINGS, figure
from sortyard.reports.plots import COLOURS, epoch_plots, plot, residual_plots
from sortyard.settings.learning import Method

MOST_LABELS = 12
_IN_TERMINAL = ("accuracy", "macro_f1", "roc_auc", "pr_auc", "r2", "adjusted_r2", "rmse")
Entry = dict[str, Any]


class Names:
    """A method's name is its learner's, with what sets it apart from the other methods."""

    def __init__(self, methods: Sequence[Method], has_classes: bool) -> None:
        self.methods, self.has_classes = methods, has_classes

    def __call__(self, method: Method | None) -> str:
        if method is None:
            return "majority (baseline)" if self.has_classes else "mean (baseline)"
        alike = [each for each in self.methods if each.learner == method.learner]
        varied = {
            name
            for name in ("representation", "encoder", "prepare")
            if len({getattr(m, name) for m in alike}) > 1
        }
        parts = [
            method.representation
            * ("representation" in varied or method.representation != Method().representation),
            (method.encoder or "") * ("encoder" in varied),
            f"prepare {method.prepare}" * ("prepare" in varied),
            *(each for each in (method.select, method.balance) if each != "none"),
        ]
        return ", ".join(filter(None, [method.learner, *parts]))


def verdict(entries: list[Entry], metric: str) -> str:
    """Name the winner, and those that the data cannot tell from it."""
    winner, *others = (entry for entry in entries if not entry["baseline"])
    measure = HEADINGS[metric].replace("Acc", "acc").replace("Mac", "mac")
    words = f"The best is {winner['name']!r}, with {measure} {figure(metric, winner[metric])}."
    if tied := [entry["name"] for entry in others if entry["tied"]]:
        words += f" On this data it cannot be told apart from {listing(tied, 6)}."
    if any(entry["baseline"] and entry["tied"] for entry in entries):
        words += " No learner is shown to beat the baseline."
    return words


def leaderboard_rows(entries: list[Entry], metric: str) -> list[dict[str, str]]:
    """The main measures, which fit a terminal."""

    def cell(entry: Entry, name: str) -> str:
        spread = entry["spread"][name] if name == metric else None
        return figure(name, entry[name]) + ("" if spread is None else f" ±{figure(name, spread)}")

    return [
        {"Learner": entry["name"]}
        | {HEADINGS[name]: cell(entry, name) for name in _IN_TERMINAL if name in entry}
        | {"Secs": f"{entry['seconds']:.2f}"}
        for entry in entries
    ]


def comparison_content(
    board: list[Standing], entries: list[Entry], classes: list[str], positive: int | None
) -> dict[str, Any]:
    named = {entry["name"]: each for entry, each in zip(entries, board, strict=True) if not entry["baseline"]}
    measures, (first, winner) = list(board[0].means), next(iter(named.items()))

    def cells(entry: Entry) -> list[tuple[str, str]]:
        spread = entry["spread"]
        return [(figure(n, entry[n]), "" if spread[n] is None else figure(n, spread[n])) for n in measures]

    residuals = {} if classes else residual_plots(winner.pooled.truth, winner.pooled.prediction)
    plots = {f"{title}: {first}": each for title, each in residuals.items()} | _curve_plots(named)
    for name, each in named.items():
        plots |= epoch_plots(each.pooled.epochs, name)
    labels, matrices = _matrices(named, classes) if classes else ([], {})
    return {
        "title": "Learners compared",
        "headings": [HEADINGS[name] for name in measures],
        "rows": [(entry, cells(entry)) for entry in entries],
        "positive": None if positive is None else classes[positive],
        "plots": plots,
        "labels": labels,
        "matrices": matrices,
    }


def _curve_plots(named: dict[str, Standing]) -> dict[str, dict[str, Any]]:
    means = {
        name: mean_curves([r.curves for r in each.trial.rounds if r.curves]) for name, each in named.items()
    }
    if not (found := {name: each for name, each in means.items() if each}):
        return {}
    roc, pr = (
        {n: (np.r_[0, GRID], np.r_[0, c.roc]) for n, c in found.items()},
        {n: (GRID, c.pr) for n, c in found.items()},
    )
    which = f" of the best {len(COLOURS)}" * (len(found) > len(COLOURS))
    return {
        f"ROC curves{which}": plot("false positive rate", "recall", roc, guide="diagonal"),
        f"Precision-recall curves{which}": plot("recall", "precision", pr),
    }


def _matrices(named: dict[str, Standing], classes: list[str]) -> tuple[list[str], dict[str, Any]]:
    """The largest classes by name, and all others together."""
    first = next(iter(named.values())).pooled
    largest = np.argsort(-np.bincount(first.truth, first.weights, len(classes)), kind="stable")[:MOST_LABELS]
    labels = [classes[at] for at in largest] + ["(all others)"] * (len(classes) > MOST_LABELS)
    places, size = np.full(len(classes), MOST_LABELS), len(labels)
    places[largest] = np.arange(len(largest))
    pooled = {name: each.pooled for name, each in named.items()}
    counts = {
        n: np.bincount(places[p.truth] * size + places[p.prediction], p.weights, size**2)
        for n, p in pooled.items()
    }
    return labels, {name: each.reshape(size, size).tolist() for name, each in counts.items()}
