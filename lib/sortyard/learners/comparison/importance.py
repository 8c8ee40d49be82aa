"""What a fit relies on: how much worse it gets when a column is shuffled or a word taken out."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from sortyard.learners.bench import Bench, Job
from sortyard.learners.local import Fit
from sortyard.learners.material import Material
from sortyard.learners.protocols import own_folds
from sortyard.learners.rows import Rows
from sortyard.settings.learning import Method

ROWS_LEARNED, ROWS_TESTED, SPLITS = 5_000, 400, 2
MOST_COLUMNS, MOST_WORDS = 100, 150
SHOWN = 20
_WORD = re.compile(r"\w+")


def importance(material: Material, method: Method) -> dict[str, list[tuple[str, float]]]:
    """The `columns` and `words` that matter most on held-out rows, each with its rise in the mean loss.

    The loss is the probability not given to the true class, or the squared error as a share of the variance.
    """
    inputs, part = material.examples.inputs, material.examples.part(ROWS_LEARNED)
    material = material if part is material.examples else Material(part)
    bench = Bench.of(material, [method], own_folds(part))
    found = bench.run(_rises, [Job(split, 0) for split in bench.protocol.splits[:SPLITS]])
    columns, words = (pd.DataFrame(list(each)).fillna(0).mean() for each in zip(*found, strict=True))
    columns = columns.rename(dict(enumerate([*inputs.cells, " + ".join(inputs.text)])))
    return {
        name: [
            (str(what), float(rise)) for what, rise in rises[rises > 0].astype(float).nlargest(SHOWN).items()
        ]
        for name, rises in (("columns", columns), ("words", words))
    }


def _rises(bench: Bench, job: Job) -> tuple[dict[int, float], dict[str, float]]:
    fit, _, test, _ = bench.attempt(job)
    test = test[:ROWS_TESTED]
    order, losses = np.random.default_rng(0).permutation(len(test)), _losses(fit, test)
    scale = 1 if fit.classes else test.label.var() or 1
    changed = (
        _shuffled(test, order, bench.has_text)
        if fit.features and test.numbers.size + test.categories.size
        else {}
    )
    words = _without_words(test) if bench.has_text else {}
    trials = [*((slice(None), rows) for rows in changed.values()), *words.values()]
    if not trials:
        return {}, {}
    stacked = Rows(*map(np.concatenate, zip(*(vars(rows).values() for _, rows in trials), strict=True)))
    after = np.split(_losses(fit, stacked), np.cumsum([len(rows) for _, rows in trials])[:-1])
    rises = [(new - losses[at]).sum() / len(test) / scale for new, (at, _) in zip(after, trials, strict=True)]
    return dict(zip(changed, rises, strict=False)), dict(zip(words, rises[len(changed) :], strict=True))


def _losses(fit: Fit, rows: Rows) -> np.ndarray:
    outputs = fit(rows)
    return 1 - outputs[np.arange(len(rows)), rows.label] if fit.classes else (outputs[:, 0] - rows.label) ** 2


def _shuffled(rows: Rows, order: np.ndarray, has_text: bool) -> dict[int, Rows]:
    """The rows with each column shuffled in turn: numbers, categories, then the text. Not for wide tables."""
    columns = [(name, at) for name in ("numbers", "categories") for at in range(getattr(rows, name).shape[1])]
    if len(columns) > MOST_COLUMNS:
        return {}
    changed = {len(columns): replace(rows, terms=rows.terms[order])} if has_text else {}
    for place, (name, at) in enumerate(columns):
        cells = getattr(rows, name).copy()
        cells[:, at] = cells[order, at]
        changed[place] = replace(rows, **{name: cells})
    return changed


def _without_words(rows: Rows) -> dict[str, tuple[np.ndarray, Rows]]:
    """For each common word, the rows that have it, without it. An encoder's vectors have no words."""
    if any(isinstance(each, np.ndarray) for each in rows.terms):
        return {}
    texts = [
        _WORD.findall(text.lower()) if terms is None else terms
        for text, terms in zip(rows.text, rows.terms, strict=True)
    ]
    sets, found = [dict.fromkeys(words) for words in texts], {}
    for word, _ in Counter(word for words in sets for word in words).most_common(MOST_WORDS):
        places = np.flatnonzero([word in words for words in sets])
        left = np.fromiter(
            ([each for each in texts[at] if each != word] for at in places), object, len(places)
        )
        text = [re.sub(rf"(?i)\b{re.escape(word)}\b", "", each) for each in rows.text[places]]
        found[word] = places, replace(rows[places], terms=left, text=np.array(text, object))
    return found
