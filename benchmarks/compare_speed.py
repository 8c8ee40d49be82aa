"""Time `compare` and k-NN beside MLlib and scikit-learn, in one running Spark.

    python benchmarks/compare_speed.py DATA [loo] [students] [housing] [sms-spam] [knn]

loo: the whole `compare` of logistic regression by leave-one-out on the students, against MLlib's
`CrossValidator` on the same model, timed on a few of the folds and scaled to all.

students, housing, sms-spam: the whole default `compare`, with its report and MLflow runs, against
`GridSearchCV` on all cores with the same estimators, folds and measures. scikit-learn's k-NN is not tuned.
On sms-spam, both leave out the learner `linear`. Each side runs a small grid first, to start its workers.

knn: instacart's test titles, five times over, scored by a trained model, from Parquet to Parquet, against
scikit-learn's TF-IDF and `KNeighborsClassifier` with the same k on all cores, in memory.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import RFormula
from pyspark.ml.tuning import CrossValidator
from pyspark.sql import functions as F
from sklearn import metrics, model_selection
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sortyard
from sortyard.learners.table import LEARNERS, Learner, Shape, settled
from sortyard.runtime.session import CORES
from sortyard.settings.learning import Method

FOLDS_TIMED = 8
GRIDS = {
    "students": ("students/maths.parquet", "label"),
    "housing": ("housing/housing.parquet", "median_house_value"),
    "sms-spam": ("sms-spam/train.parquet", "label"),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def leave_one_out(data: Path, home: str) -> str:
    path, spark = str(data / GRIDS["students"][0]), sortyard.session(home)
    options = {"input": path, "label": "label", "learners": "logistic", "home": home}
    sortyard.compare(**options, protocol="kfold")
    ours, summary = timed(lambda: sortyard.compare(**options, protocol="loo"))
    rows = spark.read.parquet(path).withColumnRenamed("label", "y")
    features = (
        RFormula(formula="y ~ . - id").fit(rows).transform(rows).select("id", "features", "label").cache()
    )
    count = features.count()

    regression = LogisticRegression(regParam=1 / count)
    validator = CrossValidator(
        estimator=regression,
        estimatorParamMaps=[{}],
        evaluator=MulticlassClassificationEvaluator(),
        parallelism=CORES,
    )
    alone = [F.col("id") == each for each in range(1, FOLDS_TIMED + 1)]
    vars(validator)["_kFold"] = lambda frame: [(frame.where(~each), frame.where(each)) for each in alone]
    validator.setNumFolds(FOLDS_TIMED)
    theirs = min(timed(lambda: validator.fit(features))[0] for _ in range(2)) / (FOLDS_TIMED + 1) * count
    accuracy = summary["leaderboard"][0]["accuracy"]
    return f"{ours:.1f} s (accuracy {accuracy:.3f}); MLlib {theirs:.0f} s: {theirs / ours:.0f}x"


def plain_estimator(learner: Learner, shape: Shape) -> Any:
    assert learner.local
    ours = learner.local(shape._replace(method=settled(learner, shape.method)))
    if learner.name == "xgboost":
        kind = xgboost.XGBClassifier if shape.classes else xgboost.XGBRegressor
        return kind(n_estimators=ours.rounds, max_depth=ours.depth, learning_rate=0.1, n_jobs=1)
    return KNeighborsClassifier() if learner.name == "knn" else ours


def search(rows: pd.DataFrame, label: str, learners: list[Learner], repeats: int) -> float:
    """The best mean score of the grid in scikit-learn."""
    classes, text = 2 * (rows[label].dtype == object), "text" in rows
    shape = Shape(len(rows) * 4 // 5, 0, classes, text, text, text, Method())
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    features = TfidfVectorizer(sublinear_tf=True) if text else columns
    names = ("accuracy", "f1_macro", "precision", "recall", "f1", "roc_auc", "average_precision")
    scoring: dict[str, Any] = {
        name: name for name in (names if classes else ("r2", "neg_root_mean_squared_error"))
    }
    scoring |= {"specificity": metrics.make_scorer(metrics.recall_score, pos_label=0)} if classes else {}
    folds = model_selection.RepeatedStratifiedKFold if classes else model_selection.RepeatedKFold
    grid = model_selection.GridSearchCV(
        Pipeline([("features", features), ("model", KNeighborsClassifier())]),
        {"model": [plain_estimator(each, shape) for each in learners]},
        scoring=scoring,
        cv=folds(n_splits=5, n_repeats=repeats, random_state=0),
        refit=False,
        n_jobs=CORES,
    )
    with warnings.catch_warnings(action="ignore"):
        inputs = rows.text if text else rows.drop(columns=["id", label])
        grid.fit(inputs, pd.factorize(rows[label])[0] if classes else rows[label])
    return float(grid.cv_results_[f"mean_test_{next(iter(scoring))}"].max())


def same_grid(name: str, data: Path, home: str) -> str:
    path, label = data / GRIDS[name][0], GRIDS[name][1]
    rows = pd.read_parquet(path)
    task, metric = ("classification", "accuracy") if rows[label].dtype == object else ("regression", "r2")
    learners = [each for each in LEARNERS if each.task == task and not each.text_only]
    options = {"label": label, "learners": [each.name for each in learners], "home": home}
    options |= {"text": "text"} if "text" in rows else {}
    rows[::10].to_parquet(few := f"{home}/{name}.parquet")
    sortyard.compare(input=few, protocol="kfold", **options)
    ours, summary = timed(lambda: sortyard.compare(input=path, **options))
    search(rows[::10], label, learners, 1)
    theirs, best = timed(
        lambda: search(pd.read_parquet(path), label, learners, 3 if len(rows) <= 1000 else 1)
    )
    winner = summary["leaderboard"][0]
    return (
        f"{ours:.1f} s ({winner['learner']}, {winner[metric]:.3f}); "
        f"scikit-learn {theirs:.1f} s ({best:.3f}): {theirs / ours:.2f}x"
    )


def neighbours(data: Path, home: str) -> str:
    coded, test = (pd.read_parquet(data / f"instacart/{part}.parquet") for part in ("train", "test"))
    k = sortyard.train(input=coded, text="text", label="label", learner="knn", model="knn", home=home)[
        "chosen_k"
    ]
    spark, model = sortyard.session(home), sortyard.load_model("knn", home=home)
    test = pd.concat([test] * 5, ignore_index=True)
    spark.createDataFrame(test).repartition(CORES).write.parquet(f"{home}/test")
    scored = model.transform(spark.read.parquet(f"{home}/test"))
    ours = min(timed(lambda: scored.write.parquet(f"{home}/scored", "overwrite"))[0] for _ in range(4))
    found = pd.read_parquet(f"{home}/scored")
    knn = KNeighborsClassifier(k, metric="cosine", weights="distance", n_jobs=CORES)
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), knn).fit(coded.text, coded.label)
    theirs, answers = min(
        (timed(lambda: peer.predict(test.text)) for _ in range(2)), key=lambda each: each[0]
    )
    accuracy = np.mean(found.prediction == found.label)
    return (
        f"k = {k}, {len(test) / ours:,.0f} titles a second (accuracy {accuracy:.3f}); "
        f"scikit-learn {len(test) / theirs:,.0f} ({np.mean(answers == test.label):.3f}): {theirs / ours:.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["loo", *GRIDS, "knn"])
    arguments, others = parser.parse_args(), {"loo": leave_one_out, "knn": neighbours}
    with tempfile.TemporaryDirectory() as home:
        for part in arguments.parts:
            said = (
                others[part](arguments.data, home)
                if part in others
                else same_grid(part, arguments.data, home)
            )
            print(f"{part}: {said}", flush=True)


if __name__ == "__main__":
    main()
