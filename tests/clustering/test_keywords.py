import numpy as np
import pandas as pd

from blobs import blobs
from sortyard.clustering.description import describe
from sortyard.clustering.keywords import Terms
from sortyard.clustering.sample import Sample


def keywords(groups, stops=("the", "of", "and")):
    terms = Terms([text for group in groups for text in group], stops)
    labels = np.repeat(range(len(groups)), [len(group) for group in groups])
    return [[terms.terms[term] for term in chosen] for chosen in terms.keywords(labels)]


def test_keywords_are_what_one_cluster_has_and_the_others_lack():
    hearts = ["The study of heart failure, 2019.", "Heart failure: the study."] * 20
    lungs = ["The study of the lung and lungs."] * 40
    first, second = keywords([hearts, lungs])
    assert (first[0], second[0]) == ("heart failure", "lung")
    assert not {"the", "of", "2019", "heart", "failure", "lungs"} & {*first, *second}


def test_a_phrase_spans_no_stop_word_or_punctuation():
    assert Terms(["cats and dogs, red birds"], ["and"]).terms.tolist() == [
        "cats",
        "dogs",
        "red",
        "birds",
        "red birds",
    ]


def test_texts_of_stop_words_have_no_keywords():
    assert keywords([["the of"], ["and ..."]]) == [[], []]


def test_vowel_signs_stay_in_their_words():
    assert keywords([["हिन्दी"], ["தமிழ்"]]) == [["हिन्दी"], ["தமிழ்"]]


def test_coherence_runs_from_never_together_to_always():
    terms = Terms(["aa, bb", "aa, bb", "cc"], [])
    assert (round(terms.coherence([0, 1]), 5), terms.coherence([0, 2])) == (1, -1)


def test_a_cluster_in_a_rare_language_has_no_stop_words_for_keywords(spark):
    texts = ["The rice and the soil."] * 9 + ["Jaringan yang digunakan dengan sensor dan untuk itu."] * 9
    sample = Sample(blobs([0, 1], each=9), pd.DataFrame({"id": "", "caption": "", "text": texts}))
    found = describe(sample, np.repeat([0, 1], 9), np.array([1, 2]), np.array([9, 9]), {}, ["en"])
    assert [topic.keywords for topic in found.topics] == [["rice", "soil"], ["jaringan", "sensor"]]
