"""The linear learner's kernels, each beside a plain statement of its rule."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import optimize, sparse

from sortyard.coding.made_up import catalogue
from sortyard.learners.candidates import EMPTY, TOO_LONG
from sortyard.learners.linear import corpus, hash_table
from sortyard.learners.linear.fitting import Problem, fit_across_workers, tune
from sortyard.learners.linear.kernel import Scorer
from sortyard.learners.linear.solver import OWN_COST, WORST_MISS, Penalty, class_blocks
from sortyard.settings.learning import Method
from sortyard.text.limits import LONGEST_TEXT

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
    def matrix(lists, width):
        return sparse.csr_array((lists.values, lists.items, lists.ends), (len(lists.ends) - 1, width))

    grams = matrix(corpus.grams, corpus.size)
    return matrix(corpus.words, grams.shape[0]) @ grams + matrix(corpus.own, corpus.size)


def weight_matrix(arrays, classes=CLASSES):
    parts = arrays["values"].astype(float), arrays["classes"], arrays["ends"]
    return sparse.csr_array(parts, (len(arrays["keys"]), classes)).toarray()


@pytest.mark.parametrize("classes", [2, 3, 13, 14, 200])
def test_scoring_is_the_training_features_times_the_weights(classes):
    texts = [*EXAMPLES.text, " ".join(EXAMPLES.text), "7", "- 12 %", "1 tea 2"]
    labels = np.arange(len(texts)) % classes
    problem = Problem(pd.DataFrame({"text": texts, "label": labels, "share": 1.0}), classes)
    arrays = problem.fit(Penalty(0.7))
    expected = feature_matrix(problem.corpus) @ weight_matrix(arrays, classes)
    scorer = Scorer(arrays, classes)
    np.testing.assert_allclose(scorer.every_class(pa.array(texts)), expected, atol=1e-3)
    found = scorer(pa.array(texts))
    labels, scores = found.labels[:classes].T, found.scores[:classes].T
    np.testing.assert_allclose(scores, -np.sort(-expected)[:, :3], atol=1e-3)
    np.testing.assert_allclose(np.take_along_axis(expected, labels, 1), scores, atol=1e-3)
    assert np.diff(np.sort(labels)).all()
    assert (found.labels[classes:] == -1).all()


def test_classes_with_equal_scores_are_each_ranked_once(arrays):
    labels = Scorer(arrays | {"values": arrays["values"] * 0}, CLASSES)(pa.array(["tea"])).labels[:, 0]
    assert len(set(labels) & set(range(CLASSES))) == 3


def test_the_solver_minimises_the_stated_loss():
    """Some labels are wrong, so that the loss's straight part is reached."""
    labels = np.where(np.arange(len(EXAMPLES)) % 9, EXAMPLES.label, 0)
    problem = Problem(EXAMPLES.assign(label=labels), CLASSES)
    features, own = feature_matrix(problem.corpus), labels[:, None] == np.arange(CLASSES)
    signs, costs = np.where(own, 1, -1), np.where(own, OWN_COST, 1) * 0.2

    def loss(flat):
        weights = flat.reshape(-1, CLASSES)
        misses = np.maximum(0, 1 - signs * (features @ weights))
        pulls = np.minimum(misses, WORST_MISS)
        gradient = weights - features.T @ (2 * costs * signs * pulls)
        return flat @ flat / 2 + (costs * pulls * (2 * misses - pulls)).sum(), gradient.ravel()

    found = weight_matrix(problem.fit(Penalty(0.2))).ravel()
    assert np.abs(found - optimize.minimize(loss, 0 * found, jac=True, method="L-BFGS-B").x).max() < 0.03


def test_only_the_commonest_features_are_kept(monkeypatch, problem):
    monkeypatch.setattr(corpus, "MOST_FEATURES", 500)
    cut, vocabulary = corpus.build_corpus(pa.array(EXAMPLES.text))
    assert list(vocabulary.keys) == list(problem.vocabulary.keys[:500])
    np.testing.assert_allclose(
        feature_matrix(cut).toarray(), feature_matrix(problem.corpus).toarray()[:, :500]
    )


@pytest.mark.parametrize("size", [0, 1, 7, 20_000])
def test_the_hash_table_finds_what_it_keeps_and_nothing_else(size):
    keys = np.random.default_rng(size).integers(0, 2**64, 2 * size + 9, np.uint64)
    table, found = (
        hash_table.hash_table(size // 2),
        np.empty(len(keys), np.uint32),
    )  # crowded, so that buckets spill
    for number, key in enumerate(keys[:size], 1):
        hash_table.keep(table, key, number)
    hash_table.find_all(table, keys, found)
    assert list(found) == [*range(1, size + 1), *[0] * (size + 9)]


def test_a_score_does_not_depend_on_the_batch_or_the_word_cache(arrays):
    texts = pa.array(catalogue(300, seed=5).title)
    whole, cramped = Scorer(arrays, CLASSES)(texts), Scorer(arrays, CLASSES, cache_bytes=256)
    single = [cramped(texts[at : at + 1]).scores[:, 0] for at in range(len(texts))]
    np.testing.assert_allclose(whole.scores.T, single, atol=1e-6)
    np.testing.assert_allclose(whole.scores, cramped(texts).scores, atol=1e-6)


def test_odd_texts_get_their_marks(arrays):
    texts = [None, "", "\x00\x01 ", "x" * (LONGEST_TEXT + 1), "ﷺ" * (LONGEST_TEXT // 3), "y" * LONGEST_TEXT]
    labels = Scorer(arrays, CLASSES)(pa.array(texts)).labels[0]
    assert list(labels[:4]) == [EMPTY, EMPTY, EMPTY, TOO_LONG]
    assert labels[4:].min() >= 0


def test_familiarity_is_the_share_of_names_that_is_known():
    examples = pd.DataFrame({"text": ["milk 1 l", "bread"], "label": [0, 1], "share": 1.0})
    texts = pa.array(["bread milk 987654", "xyzzy", "milk xyzw", "1 2"])
    known, unknown, mixed, numbers = Scorer(Problem(examples, 2).fit(Penalty(1.0)), 2)(texts).familiarity
    assert (known, unknown, numbers) == pytest.approx((1, 0, 0.5))
    assert 0.4 < mixed < 0.5  # an unseen word is the rarest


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
