"""The fits that run inside one task, tried without Spark."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

from sortyard.coding.made_up import catalogue
from sortyard.learners.adapters.neighbours import Neighbours
from sortyard.learners.features import Features
from sortyard.learners.local import fit_locally
from sortyard.learners.predictor import Predictor
from sortyard.learners.rows import WORDS, Rows
from sortyard.learners.table import LEARNERS, find_learner, settled
from sortyard.learners.words import common_words, count_words
from sortyard.settings.learning import Method
from sortyard.tabular.inputs import CATEGORIES, NUMBERS

TITLES = catalogue(2600).dropna()
MIXED = pd.DataFrame(
    {
        "text": TITLES.title,
        WORDS: TITLES.title.str.lower().str.split(),
        NUMBERS: [
            [value] for value in (TITLES.code < "03") + np.random.default_rng(0).random(len(TITLES)) * 1.2
        ],
        CATEGORIES: [[shop] for shop in TITLES.shop],
        "label": (TITLES.code < "03").astype(int),
    }
)
FORMS = {"words": ["text"], "cells": [NUMBERS, CATEGORIES], "both": ["text", NUMBERS, CATEGORIES]}


def fitted(learner, rows, **options):
    method, classes = settled(learner, Method(**options)), 2 * (learner.task == "classification")
    features = Features.of(rows, method, classes, bool(rows.text[0]))
    return fit_locally(learner, method, rows, classes, features)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "learner", [each for each in LEARNERS if not each.text_only], ids=lambda each: f"{each.name}-{each.task}"
)
def test_each_form_of_input_is_learned_and_stored(learner, form):
    rows = Rows.of(MIXED[[*FORMS[form], "label"]])
    fit, test = fitted(learner, rows[200 : 2300 if form == "cells" else 700]), rows[:200]
    outputs = fit(test)
    assert np.mean((outputs[:, -1] > 0.5) == test.label) > (0.6 if learner.name == "adaboost" else 0.8)
    np.testing.assert_array_equal(Predictor.of(fit)._restored(test), outputs)


@pytest.mark.parametrize(
    "options",
    [
        *({"representation": name} for name in ("counts", "tfidf", "ngrams", "cbow", "skipgram")),
        *({"select": name, "keep": 60} for name in ("correlation", "chi2")),
        *({"balance": name} for name in ("weights", "undersample", "smote")),
    ],
    ids=str,
)
def test_each_option_changes_the_fit_and_still_learns(options):
    rows, learner = Rows.of(MIXED), find_learner("logistic")
    plain, changed = (fitted(learner, rows[200:600], **each)(rows[:200]) for each in ({}, options))
    assert not np.allclose(plain, changed)
    assert np.mean(changed.argmax(axis=1) == rows.label[:200]) > 0.85


def test_a_fold_that_lacks_classes_answers_for_all():
    rows = Rows.of(MIXED[[NUMBERS]].assign(label=3))
    method = settled(learner := find_learner("svm"), Method())
    fit = fit_locally(learner, method, rows, 5, Features.of(rows, method, 5, False))
    assert fit(rows[:2]).tolist() == [[0, 0, 0, 1, 0]] * 2


def test_neighbours_of_texts_are_scikit_learns():
    matrix, labels = TfidfVectorizer().fit_transform(TITLES.title), pd.factorize(TITLES.code)[0]
    ours = Neighbours().fit(matrix[300:], labels[300:], None).predict_proba(matrix[:300]).argmax(axis=1)
    theirs = KNeighborsClassifier(5, metric="cosine", weights=lambda distances: (1 - distances) ** 2)
    assert np.mean(ours == theirs.fit(matrix[300:], labels[300:]).predict(matrix[:300])) > 0.98  # ties aside


def test_noisy_labels_take_more_neighbours():
    random = np.random.default_rng(0)
    points, clean, noisy = random.uniform(size=(600, 2)), Neighbours(), Neighbours()
    clean.tune(points, (points * 8).astype(int).sum(axis=1) % 2, np.ones(600), np.arange(600))
    noisy.tune(
        points, ((points[:, 0] > 0.5) ^ (random.random(600) < 0.3)).astype(int), np.ones(600), np.arange(600)
    )
    assert clean.k <= 3 < 9 <= noisy.k
    twice = np.repeat(np.arange(600), 2)
    noisy.tune(points[twice], noisy.labels[twice], np.ones(1200), twice)
    assert noisy.k >= 9


def test_hashed_words_are_counted_as_scikit_learn_counts_them():
    texts = np.array(["Tea tea milk", "", "milk BREAD", "tea"], object)
    known, texts_with = common_words(texts, 2)
    assert (texts_with.tolist(), len(known)) == ([2, 2], 2)
    expected = CountVectorizer(vocabulary=["tea", "milk"]).transform(texts).toarray()
    assert sorted(count_words(texts, known).toarray().T.tolist()) == sorted(expected.T.tolist())


def test_a_fold_with_no_text_learns_from_the_other_columns():
    rows, learner = Rows.of(MIXED[[NUMBERS, "label"]]), find_learner("logistic")
    features = Features.of(rows, Method(), 2, has_text=True)
    assert np.mean(fit_locally(learner, Method(), rows, 2, features)(rows).argmax(axis=1) == rows.label) > 0.8
