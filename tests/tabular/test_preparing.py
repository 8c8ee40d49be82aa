"""Preparation, selection and balancing, each against a plain statement of its rule."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sortyard.tabular.balancing import class_weights, smote, undersample
from sortyard.tabular.preparation import Preparation
from sortyard.tabular.selection import by_chi2, by_correlation


@pytest.mark.parametrize("seed", range(5))
def test_preparation_follows_the_box_plot(seed):
    random = np.random.default_rng(seed)
    values = pd.Series(np.where(random.random(300) < 0.1, np.nan, random.standard_t(4, 300)))
    low, first, third, high = values.quantile([0.05, 0.25, 0.75, 0.95])
    reach = 1.5 * (third - first)
    clean = (
        values.fillna(values.median()).mask(values < first - reach, low).mask(values > third + reach, high)
    )
    numbers = values.to_numpy()[:, None]
    np.testing.assert_allclose(
        Preparation.of(numbers)(numbers)[:, 0], (clean - clean.mean()) / clean.std(ddof=0)
    )
    np.testing.assert_allclose(Preparation.of(numbers, "none")(numbers)[:, 0], values.fillna(values.median()))


def test_rare_flags_survive_and_dead_columns_are_zero():
    numbers = np.c_[np.arange(100) < 2, np.full(100, 0.1), np.full(100, np.nan)]
    prepared = Preparation.of(numbers)(numbers)
    assert prepared[0, 0] == pytest.approx(7)
    np.testing.assert_allclose(prepared[:, 1:], 0, atol=1e-12)


def test_correlation_passes_over_a_copy_that_chi2_keeps():
    random = np.random.default_rng(0)
    first, second, noise = random.random((3, 500)) < 0.5
    second = np.where(random.random(500) < 0.1, noise, strong := second)
    matrix, labels = np.c_[noise, first, first, second].astype(float), (first & strong).astype(int)
    assert by_chi2(matrix, labels, 2).tolist() == [1, 2]
    for form in (matrix, sparse.csr_matrix(matrix)):
        assert (
            by_correlation(form, labels, 2, 2).tolist()
            == by_correlation(form, labels * 1.0, 0, 2).tolist()
            == [1, 3]
        )


LABELS = np.repeat([0, 1, 2, 3], [60, 20, 3, 1])


def test_weights_and_undersampling_even_the_classes():
    sizes = np.bincount(LABELS).astype(float)
    np.testing.assert_allclose(class_weights(sizes) * sizes, 21)
    assert np.bincount(LABELS[undersample(LABELS)]).tolist() == [10, 10, 3, 1]


@pytest.mark.parametrize(
    ("width", "nominal", "form"),
    [(2, 0, np.asarray), (2, 2, np.asarray), (0, 2, np.asarray), (2, 2, sparse.csr_matrix)],
)
@pytest.mark.parametrize(("percent", "sizes"), [(None, [60, 60, 60, 1]), (50, [60, 30, 5, 1])])
def test_smote_stays_within_each_class(width, nominal, form, percent, sizes):
    random = np.random.default_rng(0)
    measured = random.random((84, width)) + 10 * LABELS[:, None]
    codes = random.choice([0, 2], (84, nominal)) + 3 * LABELS[:, None]
    grown, categories, labels = smote(form(measured), codes, LABELS, percent, 5, 0)
    assert np.bincount(labels).tolist() == sizes
    assert (sparse.csr_matrix(grown).toarray() // 10 == labels[:, None]).all()
    assert np.isin(categories - 3 * labels[:, None], [0, 2]).all()
