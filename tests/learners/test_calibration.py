import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics

from sortyard.learners import calibrating
from sortyard.learners.candidates import DIGITS, Candidates
from sortyard.learners.ranking import rank
from sortyard.metrics.classes import accuracy, confusion, macro_f1


def test_the_promise_holds_on_new_rows_nineteen_times_in_twenty():
    random, kept = np.random.default_rng(0), []
    for _ in range(200):
        confidence = random.uniform(0.5, 1, 3000)
        found = calibrating.threshold(confidence, random.random(3000) < confidence, np.ones(3000), 0.95)
        kept.append(found is None or (1 + found) / 2 >= 0.95)
    assert 0.95 <= np.mean(kept) < 1


def test_too_few_texts_prove_nothing_and_doubt_is_never_auto():
    def threshold(rows, confidence):
        return calibrating.threshold(np.full(rows, confidence), np.ones(rows, bool), np.ones(rows), 0.95)

    needed = calibrating.texts_needed(0.95)
    assert (threshold(needed - 1, 0.99), threshold(needed, 0.99), threshold(5000, 0.69)) == (None, 0.99, None)


def calibrated(found, truth, classes):
    sample = pd.DataFrame({"label": truth, "share": 1.0, "fold": np.arange(len(truth)) % 5})
    return calibrating.calibrate(found, sample, [1] * classes, reweighted=False)[1][0]


def test_a_class_that_is_often_wrong_gets_less_confidence_for_the_same_scores():
    random, rows = np.random.default_rng(0), 5000
    guess = random.integers(0, 10, rows)
    truth = np.where((guess == 0) & (random.random(rows) < 0.5), 1, guess)
    confidence = calibrated(rank(Candidates.blank(rows), np.eye(10)[guess] + 0.01), truth, 10)
    assert confidence[guess == 0].max() < 0.6 < 0.98 < confidence[guess > 0].min()


def test_confidence_follows_a_bend_but_not_past_the_scores_seen():
    random, rows = np.random.default_rng(0), 8000
    found = Candidates.blank(rows)
    found.labels[:], found.scores[0], found.scores[1:] = [[0], [1], [2]], random.uniform(0, 2, rows), -1
    chances = special.expit(4 * found.scores[0] - 1.5 * found.scores[0] ** 2 - 1)
    truth = np.where(random.random(rows) < chances, 0, random.integers(1, 5, rows))
    sample = pd.DataFrame({"label": truth, "share": 1.0, "fold": np.arange(rows) % 5})
    calibration, held_out = calibrating.calibrate(found, sample, [1] * 5, reweighted=False)
    assert np.abs(held_out[0] - chances).max() < 0.05
    found.scores[0] = 20
    assert calibration(found).scores[0].min() > 0.7 * DIGITS


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_overconfident_scores_are_calibrated(classes):
    random, rows = np.random.default_rng(classes), 6000
    scores = random.normal(size=(rows, classes)) * 2
    truth = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    found = rank(Candidates.blank(rows), special.softmax(2 * scores, axis=1))
    confidence = calibrated(found, truth, classes)
    gaps = pd.Series(confidence - (found.labels[0] == truth)).groupby(confidence // 0.1).sum()
    assert gaps.abs().sum() / rows < 0.025


@pytest.mark.parametrize("seed", range(5))
def test_metrics_agree_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    truth, prediction, weights = random.integers(0, 9, 40), random.integers(1, 11, 40), random.random(40)
    counts = confusion(truth, prediction, weights, 12)
    assert accuracy(counts) == pytest.approx(metrics.accuracy_score(truth, prediction, sample_weight=weights))
    expected = metrics.f1_score(truth, prediction, average="macro", sample_weight=weights)
    assert macro_f1(counts) == pytest.approx(expected)
