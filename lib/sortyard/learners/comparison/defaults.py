"""The learners to try, or to train, when the user names none."""

from sortyard.learners.comparison.leaderboard import rank
from sortyard.learners.comparison.trials import run_trials
from sortyard.learners.examples import SMALL_ROWS, Examples
from sortyard.learners.material import Material
from sortyard.learners.protocols import own_folds
from sortyard.learners.table import LEARNERS, find_learner, settled
from sortyard.settings.learning import Method

ROWS_TRIED = 5_000
_TEXT_WORK, _USUAL_SPLITS = 10, 15


def usual_learners(examples: Examples, splits: int = 1) -> tuple[list[str], list[str]]:
    """Those that are quick on this much work, and those passed over. Work is rows times classes.

    It counts more for text, and for more splits than a default protocol has.
    """
    work = min(examples.size, SMALL_ROWS) * max(2, len(examples.classes))
    work *= (_TEXT_WORK if examples.inputs.text else 1) * max(1, splits / _USUAL_SPLITS)
    able = [each for each in LEARNERS if each.task == examples.target.task and each.usual]
    able = [each for each in able if examples.inputs.text or not each.text_only]
    quick = [
        each
        for each in able
        if work <= each.usual and (examples.is_small or each.distributed or each.own_fit)
    ]
    return [each.name for each in quick], [each.name for each in able if each not in quick]


def metric_of(examples: Examples, metric: str) -> str:
    return metric if examples.classes else "r2"


def choose_learner(material: Material, method: Method, may_be_linear: bool) -> str:
    """The simplest of a short list that cross-validation on a sample cannot tell from the best."""
    examples, part = material.examples, material.examples.part(ROWS_TRIED)
    names = [*["linear"] * may_be_linear, "logistic"] if examples.classes else ["linear"]
    names += ["xgboost"] * ("xgboost" in usual_learners(examples)[0])
    if len(names) == 1:
        return names[0]
    methods = [settled(find_learner(name, examples.target.task), method) for name in names]
    protocol = own_folds(part)
    trials = run_trials(material if part is examples else Material(part), methods, protocol, None)
    if not any(trial.rounds for trial in trials):
        return names[0]
    board = rank(
        trials, protocol, metric_of(examples, method.metric), len(examples.classes), None, method.seed
    )
    return min(
        (each.trial.method.learner for each in board if each.tied and each.trial.method), key=names.index
    )
