"""What all training shares: a fit, its calibration, and the threshold that keeps the promise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.ml import PipelineModel

from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import SettingsError, listing
from sortyard.learners import calibrating
from sortyard.learners.decision import Decision
from sortyard.learners.examples import Examples
from sortyard.learners.fitted import Learned
from sortyard.learners.material import Material
from sortyard.learners.regressor import Estimate
from sortyard.learners.rows import Rows
from sortyard.learners.table import Learner, find_learner, settled
from sortyard.settings.learning import Method

SUSPECT_CONFIDENCE = 0.8
_CELLS_SHOWN = 6


@dataclass(frozen=True)
class Training:
    """A fitted model and the evidence on it.

    `held_out` has `key`, `text`, `truth`, `prediction`, `familiar` and `weight`; a classifier's also has
    `confidence` and `status`.
    """

    model: PipelineModel
    examples: Examples
    held_out: pd.DataFrame
    chosen: dict[str, Any]
    curves: Sequence[dict[str, float]]

    @property
    def decision(self) -> Decision:
        return self.model.stages[-1]

    def suspects(self, most: int = 100) -> list[dict[str, Any]]:
        """The texts whose label a fit without them most firmly contradicts, if the label is no rarity."""
        rows, sizes = self.held_out, dict(zip(self.examples.classes, self.examples.sizes, strict=True))
        wrong = rows[(rows.truth != rows.prediction) & (rows.truth.map(sizes) > 2) & rows.familiar]
        firm = wrong[wrong.confidence >= SUSPECT_CONFIDENCE].nlargest(most, "confidence")
        firm = firm.assign(text=firm.text.str[:300], label=firm.truth, suggested=firm.prediction)
        return firm[["text", "label", "suggested", "confidence"]].to_dict("records")


def train(material: Material, method: Method, precision: float, taxonomy: Taxonomy) -> Training:
    """Fit, then set the thresholds on predictions for rows that the fit did not see."""
    examples = material.examples
    learner = find_learner(method.learner, examples.target.task)
    check_method(learner, method, examples)
    if learner.name == "linear" and examples.classes:  # it scores in one stage of its own
        from sortyard.learners.linear.learner import learn_linear

        learned = learn_linear(examples, method)
    else:
        from sortyard.learners.learning import learn

        learned = learn(learner, settled(learner, method), material)
    sample, least = learned.sample, calibrating.least_familiarity(learned.found.familiarity)
    held_out = pd.DataFrame({"key": sample.key, "text": _shown(sample, examples), "weight": sample.share})
    held_out["familiar"] = learned.found.familiarity >= least
    last: Decision | Estimate
    if examples.classes:
        last, results = _decision(learned, examples, method, precision, taxonomy, least)
    else:
        last = Estimate(
            label=examples.target.label, least_familiarity=least, width=learned.chosen["features"]
        )
        results = {"truth": sample.label, "prediction": learned.estimates}
    model = PipelineModel([*learned.stages, last])
    return Training(model, examples, held_out.assign(**results), learned.chosen, learned.curves)


def check_method(learner: Learner, method: Method, examples: Examples) -> None:
    """Refuse what the learner or the task cannot do."""
    if not examples.classes and (method.balance != "none" or method.select == "chi2"):
        raise SettingsError(
            f"{examples.target.label!r} is a quantity, and --balance and --select chi2 are for classes.",
            "Leave them out, or add --task classification.",
        )
    if learner.text_only and not examples.inputs.text:
        raise SettingsError(f"{learner.name} reads text, and there is none.", "Use logistic, or give --text.")
    if method.balance not in learner.balances:
        raise SettingsError(
            f"{learner.name} cannot use --balance {method.balance}.", f"It takes {listing(learner.balances)}."
        )
    if learner.text_only and method.select != "none":
        raise SettingsError(f"{learner.name} makes its own features.", "Leave out --select.")


def _shown(sample: pd.DataFrame, examples: Examples) -> Sequence[str]:
    """What a report shows of each row."""
    if examples.inputs.text:
        return sample.text.tolist()
    rows, names = Rows.of(sample), examples.inputs.numbers[:_CELLS_SHOWN]
    values = np.hstack(
        [np.char.mod("%.8g", rows.numbers[:, : len(names)]), rows.categories[:, :_CELLS_SHOWN]]
    )
    names += examples.inputs.categories[:_CELLS_SHOWN]
    return [", ".join(map("{} {}".format, names, row)) for row in values]


def _decision(
    learned: Learned, examples: Examples, method: Method, precision: float, taxonomy: Taxonomy, least: float
) -> tuple[Decision, dict[str, Any]]:
    sample, found = learned.sample, learned.found
    truth, shares = sample.label.to_numpy(), sample.share.to_numpy()
    reweighted = method.metric == "macro_f1" or method.balance != "none"
    calibration, chances = calibrating.calibrate(found, sample, examples.sizes, reweighted)
    learned.stages[-1].arrays |= calibration._asdict()
    familiar, right = found.familiarity >= least, found.labels[0] == truth
    threshold = calibrating.threshold(chances[0] * familiar, right, shares, precision)
    auto = familiar & (chances[0] >= (threshold or np.inf))
    parents = np.array([taxonomy.parents.get(name, "") for name in examples.classes])
    siblings = (parents[found.labels] == parents[found.labels[0]]) & (parents[found.labels] != "")
    together = (chances * siblings).sum(axis=0) * (familiar & ~auto)
    same_parent = parents[truth] == parents[found.labels[0]]
    decision = Decision(
        label=examples.target.label,
        label_type=examples.label_type,
        classes=examples.classes,
        precision=precision,
        threshold=threshold,
        least_familiarity=least,
        titles=taxonomy.titles,
        parents=taxonomy.parents,
        parent_threshold=calibrating.threshold(together, same_parent, shares, precision),
    )
    names = np.array(examples.classes, object)
    results = {"truth": names[truth], "prediction": names[found.labels[0]], "confidence": chances[0]}
    return decision, results | {"status": np.where(auto, "auto", "review")}
