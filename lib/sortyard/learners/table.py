"""The learners by name. Each is one row, and its library is imported only when it is chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, NamedTuple, get_args

from sortyard.errors import SettingsError, listing, suggestion
from sortyard.settings.learning import Balance, Method, Task

CLASSES: Task = "classification"
QUANTITIES: Task = "regression"
ALWAYS, NEVER = float("inf"), 0


class Shape(NamedTuple):
    """What a learner's options may depend on. `counted`: all features are counts or weights of words."""

    rows: int
    width: int
    classes: int
    text: bool
    counted: bool
    sparse: bool
    method: Method


@dataclass(frozen=True)
class Learner:
    """`local` makes an estimator with scikit-learn's interface, and `distributed` one for a Spark frame.

    `own_fit` names a function that fits a frame of texts by its own means. `usual` is the most work
    (see `comparison.defaults`) at which `compare` tries the learner unasked.
    """

    name: str
    task: Task
    local: Callable[[Shape], Any] | None = None
    distributed: Callable[[Shape], Any] | None = None
    own_fit: str = ""
    usual: float = NEVER
    prepare: str = "none"
    balances: tuple[str, ...] = get_args(Balance)
    starts_from: tuple[str, ...] = ()
    """The representations that a learner with its own fit can use."""
    watches: bool = False
    """Whether it stops early on held-out rows, and is too slow to be fitted again with them."""

    @property
    def text_only(self) -> bool:
        return bool(self.own_fit)


def _new(name: str, **options: Any) -> Any:
    return resolve_name(name)(**options)


def _sklearn(name: str, **options: Any) -> Any:
    return _new(f"sklearn.{name}", **options)


def _mllib(name: str, **options: Any) -> Any:
    return _new(f"pyspark.ml.{name}", **options)


def _own(name: str, **options: Any) -> Any:
    return _new(f"sortyard.learners.adapters.{name}", **options)


def _naive_bayes(s: Shape) -> Any:
    if s.sparse:
        return _sklearn(f"naive_bayes.{'Multinomial' if s.counted else 'Bernoulli'}NB", alpha=0.1)
    return _sklearn("naive_bayes.GaussianNB", var_smoothing=1e-9 if s.method.prepare == "none" else 0.03)


def _perceptron(s: Shape) -> Any:
    passes, decay = min(100, max(8 if s.sparse else 30, 40_000 // s.rows)), (1 if s.text else 300) / s.rows
    options = {"hidden_layer_sizes": (64,), "learning_rate_init": 0.01, "max_iter": passes, "alpha": decay}
    return _sklearn("neural_network.MLPClassifier", **options)


def _boosted(s: Shape) -> Any:
    few = s.rows < 2000 and not s.sparse
    return _own("boosting.Boosted", rounds=100 if few else 300, depth=3 if few else 6, classes=s.classes)


def _gradient_boosting(s: Shape) -> Any:
    if s.sparse or s.rows < 2000:
        return _sklearn("ensemble.GradientBoostingRegressor")
    return _sklearn("ensemble.HistGradientBoostingRegressor", max_iter=300, early_stopping=False)


def _network(name: str) -> Learner:
    fit, balances = "sortyard.learners.networks.learner:fit_network", ("none", "weights", "undersample")
    starts = ("sentence", "bert") if name.endswith("encoder") else ("cbow", "skipgram")
    return Learner(name, CLASSES, own_fit=fit, balances=balances, starts_from=starts, watches=True)


# fmt: off
LEARNERS = (
    Learner("linear", CLASSES, usual=ALWAYS, balances=("none", "weights"),
            local=lambda s: _own("subwords.SubwordSvm", method=s.method, classes=s.classes),
            own_fit="sortyard.learners.adapters.subwords:fit_subwords"),
    Learner("logistic", CLASSES, usual=1e8, prepare="full",
            local=lambda s: _sklearn("linear_model.LogisticRegression", C=20 if s.text else 1, max_iter=200),
            distributed=lambda s: _mllib("classification.LogisticRegression", regParam=1e-4, maxIter=50)),
    Learner("svm", CLASSES, usual=1e8, prepare="full",
            local=lambda s: _sklearn("svm.LinearSVC", C=0.5 if s.text else 0.1),
            distributed=lambda s: _mllib("classification.LinearSVC", regParam=1e-3, maxIter=40)),
    Learner("naive-bayes", CLASSES, usual=ALWAYS, prepare="full", local=_naive_bayes,
            distributed=lambda s: _mllib("classification.NaiveBayes", smoothing=0.1,
                                         modelType="multinomial" if s.counted else "gaussian")),
    Learner("knn", CLASSES, usual=1e8, prepare="full", local=lambda s: _own("neighbours.Neighbours")),
    Learner("decision-tree", CLASSES, usual=1e7,
            local=lambda s: _sklearn("tree.DecisionTreeClassifier",
                                     min_samples_leaf=1 if s.sparse else min(20, 1 + s.rows // 50)),
            distributed=lambda s: _mllib("classification.DecisionTreeClassifier", maxDepth=12)),
    Learner("random-forest", CLASSES, usual=1.5e5,
            local=lambda s: _sklearn("ensemble.RandomForestClassifier"),
            distributed=lambda s: _mllib("classification.RandomForestClassifier", numTrees=50, maxDepth=10)),
    Learner("mlp", CLASSES, usual=1.5e5, prepare="full", local=_perceptron,
            distributed=lambda s: _mllib("classification.MultilayerPerceptronClassifier", maxIter=60,
                                         layers=[s.width, 64, s.classes])),
    Learner("xgboost", CLASSES, usual=2e6, local=_boosted, distributed=_boosted),
    Learner("mllib-logistic", CLASSES, balances=("none", "weights", "undersample"),
            own_fit="sortyard.learners.adapters.mllib_text:fit_mllib_text"),
    *map(_network, ("cnn", "lstm", "frozen-encoder", "tuned-encoder")),
    Learner("linear", QUANTITIES, usual=ALWAYS, prepare="scale",
            local=lambda s: _sklearn("linear_model.Ridge", alpha=1 if s.text else 0.01),
            distributed=lambda s: _mllib("regression.LinearRegression", regParam=1e-3 if s.text else 1e-8)),
    Learner("random-forest", QUANTITIES, usual=1.5e5,
            local=lambda s: _sklearn("ensemble.RandomForestRegressor", max_features=0.4, min_samples_leaf=2),
            distributed=lambda s: _mllib("regression.RandomForestRegressor", numTrees=50, maxDepth=10)),
    Learner("bagging", QUANTITIES, usual=1.5e5,
            local=lambda s: _sklearn("ensemble.BaggingRegressor", n_estimators=30),
            distributed=lambda s: _mllib("regression.RandomForestRegressor", numTrees=30, maxDepth=10,
                                         featureSubsetStrategy="all")),
    Learner("gradient-boosting", QUANTITIES, usual=1.9e5, local=_gradient_boosting,
            distributed=lambda s: _mllib("regression.GBTRegressor", maxIter=60)),
    Learner("xgboost", QUANTITIES, usual=2e6, local=_boosted, distributed=_boosted),
    Learner("adaboost", QUANTITIES, usual=1.5e5,
            local=lambda s: _sklearn("ensemble.AdaBoostRegressor", estimator=_sklearn(
                "tree.DecisionTreeRegressor", max_depth=20 if s.sparse else 3))),
)
# fmt: on


def find_learner(name: str, task: Task | None = None) -> Learner:
    """With no task, the first of that name."""
    fitting = {each.name: each for each in reversed(LEARNERS) if task in (None, each.task)}
    if name in fitting:
        return fitting[name]
    names = list(dict.fromkeys(each.name for each in LEARNERS if each.name in fitting))
    raise SettingsError(
        f"There is no learner {name!r}{f' for {task}' if task else ''}.",
        f"{suggestion(name, names)}Choose from {listing(names, 30)}.",
    )


def settled(learner: Learner, method: Method) -> Method:
    """The method with the learner's name, and its own preparation in place of `auto`."""
    prepare = learner.prepare if method.prepare == "auto" else method.prepare
    return method.model_copy(update={"learner": learner.name, "prepare": prepare})
