"""The linear learner's kernels, each beside a plain statement of its rule."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from sortyard.coding.made_up import catalogue
from sortyard.learners.candidates import EMPTY, TOO_LONG
from sortyard.learners.linear.fitting import Problem, fit_across_workers, tune
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.solver import Penalty, class_blocks
from sortyard.settings.learning import Method
from sortyard.text.limits import LONGEST_TEXT
from sortyard.text.subwords import EXTRA_FEATURES

ROWS = catalogue(600).dropna()
EXAMPLES = pd.DataFrame({"text": ROWS.title, "label": pd.factorize(ROWS.code)[0], "share": 1.0})
CLASSES = 12


@pytest.fixture(scope="module")
def problem():
    return Problem(EXAMPLES, CLASSES)


@pytest.fixture(scope="module")
def arrays(problem):
    return problem.fit(Penalty(0.7))


def feature_matrix(corpus):
    rows = np.arange(len(corpus.scales))
    grams = sparse.csr_array((corpus.gram_values, corpus.gram_features, corpus.gram_ends))
    grams.resize(grams.shape[0], corpus.size)
    counts = sparse.csr_array((np.ones(len(corpus.words)), corpus.words, corpus.word_ends))
    own_ends = corpus.word_ends + EXTRA_FEATURES * np.arange(len(rows) + 1)
    own = sparse.csr_array((corpus.own_values, corpus.own_features, own_ends), (len(rows), corpus.size))
    return ((counts @ grams) * corpus.scales[:, None] + own).toarray()


def weight_matrix(arrays, classes=CLASSES):
    parts = arrays["values"].astype(float), arrays["classes"], arrays["ends"]
    return sparse.csr_array(parts, (len(arrays["keys"]), classes)).toarray()


def test_scoring_is_the_training_features_times_the_weights(problem, arrays):
    expected = feature_matrix(problem.corpus) @ weight_matrix(arrays)
    found = Scorer(arrays, CLASSES)(pa.array(EXAMPLES.text))
    np.testing.assert_allclose(found.scores.T, -np.sort(-expected)[:, :3], atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(expected, found.labels.T, 1), found.scores.T, atol=1e-4)


def test_the_solver_finds_liblinears_weights(problem, arrays):
    features = feature_matrix(problem.corpus)
    reference = LinearSVC(C=0.7, fit_intercept=False).fit(features, EXAMPLES.label)
    assert np.abs(weight_matrix(arrays) - reference.coef_.T).max() < 0.05


def test_a_score_does_not_depend_on_the_batch_or_the_word_cache(arrays):
    texts = pa.array(catalogue(300, seed=5).title)
    whole, cramped = Scorer(arrays, CLASSES)(texts), Scorer(arrays, CLASSES, cache_bytes=256)
    single = [cramped(texts[at : at + 1]).scores[:, 0] for at in range(len(texts))]
    np.testing.assert_allclose(whole.scores.T, single, atol=1e-6)


def test_odd_texts_get_their_marks(arrays):
    texts = [None, "", "\x00\x01 ", "x" * (LONGEST_TEXT + 1), "ﷺ" * (LONGEST_TEXT // 3), "y" * LONGEST_TEXT]
    labels = Scorer(arrays, CLASSES)(pa.array(texts)).labels[0]
    assert list(labels[:4]) == [EMPTY, EMPTY, EMPTY, TOO_LONG]
    assert labels[4:].min() >= 0


@pytest.mark.parametrize(
    "classes",
    [
        (["绿茶", "红茶", "乌龙茶"], ["牛奶", "酸奶", "羊奶"], "茉莉花茶饮料", "新鲜纯奶"),
        (["ชาเขียว", "ชาเขียวเย็น"], ["นมสด", "นมสดจืด"], "ใบชาเขียวหอม", "ขวดนมสดใหม่"),
        (["чай чёрный", "чай зелёный"], ["молоко", "молоко козье"], "ЧЕРНЫЙ", "молока"),
    ],
)
def test_any_script_with_or_without_spaces(classes):
    tea, milk, *unseen = classes
    examples = pd.DataFrame({"text": tea + milk, "label": [0] * len(tea) + [1] * len(milk), "share": 1.0})
    assert list(Scorer(Problem(examples, 2).fit(Penalty(1.0)), 2)(pa.array(unseen)).labels[0]) == [0, 1]


def test_noisy_labels_get_a_stronger_penalty():
    sample = EXAMPLES.assign(fold=np.arange(len(EXAMPLES)) * 5 // len(EXAMPLES))
    random = np.random.default_rng(0)
    noise = np.where(
        random.random(len(sample)) < 0.45, random.integers(0, CLASSES, len(sample)), sample.label
    )
    assert (
        tune(sample.assign(label=noise), CLASSES, Method())[0].cost < tune(sample, CLASSES, Method())[0].cost
    )


@pytest.mark.parametrize(("classes", "workers"), [(2, 8), (61, 2), (500, 2), (5000, 64)])
def test_blocks_cover_every_class_once(classes, workers):
    assert [at for block in class_blocks(classes, workers) for at in block] == list(range(classes))


def test_workers_find_the_weights_that_the_driver_finds(spark):
    examples = EXAMPLES.assign(label=np.arange(len(EXAMPLES)) % 60, draw=np.arange(len(EXAMPLES)) / 1000)
    shuffled = spark.createDataFrame(examples.sample(frac=1, random_state=0)).repartition(3)
    shared, local = fit_across_workers(shuffled, 60, Penalty(0.7)), Problem(examples, 60).fit(Penalty(0.7), 1)
    np.testing.assert_allclose(weight_matrix(shared, 60), weight_matrix(local, 60), atol=0.01)
