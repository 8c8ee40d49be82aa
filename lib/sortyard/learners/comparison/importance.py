"""What a fit relies on: how much worse it gets when a column is shuffled or a word taken out."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from sortyard.learners.bench import Bench, Job
from sortyard.learners.local import Fit
from sortyard.learners.material import Material
from sortyard.learners.protocols import Protocol, own_folds
from sortyard.learners.rows import Rows
from sortyard.settings.learning import Method

ROWS_LEARNED, ROWS_TESTED, SPLITS = 3_000, 400, 2
MOST_COLUMNS, MOST_WORDS = 100, 150
SHOWN = 20
_WORD = re.compile(r"\w+")
Rises = list[tuple[str, float]]


def importance(material: Material, method: Method, protocol: Protocol) -> dict[str, Rises]:
    """The `columns` and `words` that matter most on held-out rows, each with its rise in the mean loss.

    The loss is the probability not given to the true class, or the squared error as a share of the variance.
    """
    inputs, usable = (
        material.examples.inputs,
        protocol.folds is not None and protocol.name not in ("loo", "training"),
    )
    bench = Bench.of(material, [method], protocol if usable else own_folds(material.examples))
    splits = bench.protocol.splits[-1 if len(bench.rows[0]) >= ROWS_LEARNED else -SPLITS :]
    found = [_rises(bench, Job(split, 0)) for split in splits]
    columns, words = (
        pd.DataFrame(list(each), dtype=float).fillna(0).mean() for each in zip(*found, strict=True)
    )
    columns = columns.rename(dict(enumerate([*inputs.cells, " + ".join(inputs.text)])))
    return {"columns": _largest(columns), "words": _largest(words)}


def _largest(rises: pd.Series) -> Rises:
    return [(str(name), float(rise)) for name, rise in rises[rises >= 0.0005].nlargest(SHOWN).items()]


def _rises(bench: Bench, job: Job) -> tuple[dict[int, float], dict[str, float]]:
    fit, _, test, _ = bench.attempt(job, ROWS_LEARNED)
    test = test[:ROWS_TESTED]
    columns = _shuffled(test, bench.has_text) if fit.features else {}
    words = _without_words(test) if bench.has_text else {}
    trials: list[tuple[np.ndarray | slice, Rows]] = [
        *((slice(None), rows) for rows in columns.values()),
        *words.values(),
    ]
    parts = [test, *(rows for _, rows in trials)]
    stacked = Rows(*map(np.concatenate, zip(*(vars(rows).values() for rows in parts), strict=True)))
    before, *after = np.split(_losses(fit, stacked), np.cumsum([len(rows) for rows in parts])[:-1])
    scale = len(test) * (1 if fit.classes else test.label.var() or 1)
    rises = [(new - before[at]).sum() / scale for new, (at, _) in zip(after, trials, strict=True)]
    return dict(zip(columns, rises, strict=False)), dict(zip(words, rises[len(columns) :], strict=True))


def _losses(fit: Fit, rows: Rows) -> np.ndarray:
    outputs = fit(rows)
    return 1 - outputs[np.arange(len(rows)), rows.label] if fit.classes else (outputs[:, 0] - rows.label) ** 2


def _shuffled(rows: Rows, has_text: bool) -> dict[int, Rows]:
    """The rows with each column shuffled in turn: numbers, categories, then the text. Not for wide tables."""
    columns = [(name, at) for name in ("numbers", "categories") for at in range(getattr(rows, name).shape[1])]
    if not 0 < len(columns) <= MOST_COLUMNS:
        return {}
    order = np.random.default_rng(0).permutation(len(rows))
    changed = (
        {len(columns): replace(rows, text=rows.text[order], terms=rows.terms[order])} if has_text else {}
    )
    for place, (name, at) in enumerate(columns):
        cells = getattr(rows, name).copy()
        cells[:, at] = cells[order, at]
        changed[place] = replace(rows, **{name: cells})
    return changed


def _without_words(rows: Rows) -> dict[str, tuple[np.ndarray, Rows]]:
    """For each common word, the rows that have it, without it. An encoder's vectors have no words."""
    if any(isinstance(each, np.ndarray) for each in rows.terms):
        return {}
    pairs = zip(rows.text, rows.terms, strict=True)
    texts = [_WORD.findall(text.lower()) if terms is None else terms for text, terms in pairs]
    sets, found = [dict.fromkeys(words) for words in texts], {}
    for word, _ in Counter(word for words in sets for word in words).most_common(MOST_WORDS):
        places, spelled = (
            np.flatnonzero([word in each for each in sets]),
            re.compile(rf"(?i)\b{re.escape(word)}\b"),
        )
        terms = np.fromiter(([each for each in texts[at] if each != word] for at in places), object)
        text = np.array([spelled.sub("", each) for each in rows.text[places]], object)
        found[word] = places, replace(rows[places], terms=terms, text=text)
    return found
