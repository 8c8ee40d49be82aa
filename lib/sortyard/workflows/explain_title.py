"""Say why a model gives a title its label: the words that count, and the closest training examples."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

from sortyard.errors import InputError
from sortyard.learners.candidates import DIGITS, SCHEMA, Candidates
from sortyard.runtime.registry import Version, find_version, load_version
from sortyard.settings.base import Settings
from sortyard.summary import Summary
from sortyard.text.inputs import as_inputs
from sortyard.text.likeness import likeness
from sortyard.workflows.kept_examples import kept_examples
from sortyard.workflows.scoring import require_kind, require_text

SHOWN = 5
MOST_WORDS = 300
_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")


def run(settings: Any) -> Summary:
    """A word's effect is how far the predicted label's probability falls without it, whatever the learner."""
    version = find_version(settings.home, settings.model)
    require_kind(version, "`explain`", "classifier")
    title, words = settings.title, list(dict.fromkeys(_WORD.findall(settings.title)))[:MOST_WORDS]
    model = load_version(settings, version)
    require_text(model, version, "`explain --title`")
    *stages, decision = model.stages
    texts = pd.DataFrame({"text": [title, *(_without(title, word) for word in words)]})
    frame = as_inputs(SparkSession.active().createDataFrame(texts), stages[0].inputs)
    results = [column.alias(name) for name, column in decision.columns().items()]
    scored = PipelineModel(stages).transform(frame)
    rows = scored.select(*SCHEMA.names, *results, decision.familiar().alias("familiar")).collect()
    result = {name: rows[0].asDict(recursive=True)[name] for name in (*decision.results, "familiar")}
    if result["prediction"] is None:
        raise InputError(f"The title is {result['status'].replace('_', ' ')}.", "Give another.")
    effects = _effects(Candidates.of(pd.DataFrame([row.asDict() for row in rows])))
    drivers = [
        {"word": words[at], "effect": float(effects[at])} for at in np.argsort(-effects, kind="stable")
    ]
    closest = _closest(settings, version, title, decision.classes)
    named = f" ({result['prediction_title']})" if result.get("prediction_title") else ""
    return Summary(
        [
            f"{version} gives {result['prediction']}{named} with confidence {result['confidence']:.1%}: "
            f"{result['status']}{'' if result['familiar'] else ', as it is unlike the training texts'}.",
            "What each word adds to that confidence: "
            + ", ".join("{word} {effect:+.1%}".format(**each) for each in drivers[:8]),
        ],
        {"model": version.name, "version": version.number, **result, "words": drivers, "examples": closest},
        "if an example's label is wrong, mend it in the training data and train again.",
        table=[
            {"closest example": row["text"][:120], "label": row["label"], "alike": f"{row['likeness']:.0%}"}
            for row in closest
        ],
    )


def _without(title: str, word: str) -> str:
    return _WORD.sub(lambda found: "" if found[0] == word else found[0], title)


def _effects(found: Candidates) -> np.ndarray:
    """The first row is the whole title. Outside the best three, a label counts as impossible."""
    chances = (found.scores * (found.labels == found.labels[0, 0]) * (found.labels[0] >= 0)).sum(axis=0)
    return (chances[0] - chances[1:]).astype(float) / DIGITS


def _closest(settings: Settings, version: Version, title: str, classes: list[str]) -> list[dict[str, Any]]:
    best = []
    for batch in kept_examples(settings, version, ["text", "label"]):
        alike = batch.to_pandas().assign(likeness=likeness(title, batch["text"]).round(3))
        best.append(alike[alike.likeness > 0].nlargest(SHOWN, "likeness", keep="all"))
    rows = pd.concat(best).sort_values(["likeness", "text"], ascending=[False, True]).head(SHOWN)
    return rows.assign(label=[classes[at] for at in rows.label]).to_dict("records")
