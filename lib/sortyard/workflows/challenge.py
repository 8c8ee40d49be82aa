"""Compare a newly trained model with the one in use, on texts that neither learned from."""

from typing import Any

import numpy as np
from pyspark.sql import SparkSession
from scipy import stats

from sortyard.learners.training import Training
from sortyard.runtime.columns import col, free_name
from sortyard.runtime.registry import Version, load_version
from sortyard.settings.base import Settings
from sortyard.text.inputs import as_inputs
from sortyard.workflows.kept_examples import kept_examples
from sortyard.workflows.scoring import cells_of

SIGNIFICANCE = 0.05


def challenge(settings: Settings, training: Training, in_use: Version) -> tuple[str, dict[str, Any]]:
    """Give a sentence and the facts. The candidate answers by the fit that held each text out."""
    model = load_version(settings, in_use)
    if cells_of(model) or cells_of(training.model) or not training.examples.classes:
        return f"Compare it with {in_use} by `evaluate` on rows that neither learned from.", {}
    keys = training.held_out.key.to_numpy()
    seen = np.zeros(len(keys), bool)
    for batch in kept_examples(settings, in_use, ["key"]):
        seen |= np.isin(keys, batch["key"].to_numpy())
    rows = training.held_out[~seen]
    if rows.empty:
        return f"{in_use} learned from all these texts; compare the two with `evaluate` on others.", {}
    inputs = model.stages[0].inputs
    if list(map(str.casefold, inputs)) != list(map(str.casefold, training.model.stages[0].inputs)):
        return f"{in_use} reads other columns; compare the two with `evaluate`.", {}
    texts = SparkSession.active().createDataFrame(rows[["text"]])
    answers = model.transform(as_inputs(texts, inputs))
    answers = answers.select(col(free_name("prediction", inputs)).cast("string"))
    old = answers.toPandas().iloc[:, 0].to_numpy() == rows.truth.to_numpy()
    new = (rows.prediction == rows.truth).to_numpy()
    gained, lost = int((new & ~old).sum()), int((old & ~new).sum())
    chance = float(stats.binomtest(gained, gained + lost).pvalue) if gained + lost else 1.0
    verdict = "undecided" if chance >= SIGNIFICANCE else "better" if gained > lost else "worse"
    facts = {"rows": len(rows), "candidate": new.mean(), "in_use": old.mean(), "p_value": chance}
    judged = "they cannot be told apart" if verdict == "undecided" else f"the new one is {verdict}"
    sentence = (
        f"On {len(rows):,} texts that neither saw, the new model has {new.mean():.1%} right "
        f"and {in_use} {old.mean():.1%}: {judged}."
    )
    return sentence, facts | {"verdict": verdict, "against": str(in_use)}
