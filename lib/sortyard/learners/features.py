"""From rows to a matrix, by what was learned from the training rows: words, scales and a selection."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from sortyard.learners.material import ENCODED
from sortyard.learners.rows import Rows
from sortyard.runtime.stages import Arrays
from sortyard.settings.learning import Method
from sortyard.tabular.preparation import Preparation, category_codes, known_categories, one_hot
from sortyard.tabular.selection import by_chi2, by_correlation
from sortyard.text.bags import empty_vocabulary, rarities, word_counter, word_vectors

COUNTED = ("words", "counts", "ngrams", "tfidf")
WORD_DIMENSIONS = 100
MOST_DENSE_CATEGORIES = 1_000


@dataclass
class Features:
    """`representation` is empty where there is no text.

    `arrays` has `preparation`, the `text`'s weights or vectors, the hashes of its `words` if there is no
    `vocabulary`, and the places of the `selected` features.
    """

    representation: str
    vocabulary: list[str]
    categories: list[list[str]]
    arrays: Arrays

    @classmethod
    def of(cls, rows: Rows, method: Method, classes: int, has_text: bool) -> "Features":
        arrays = {"preparation": np.stack(Preparation.of(rows.numbers, method.prepare))}
        vocabulary: list[str] = []
        read = rows.text if method.representation == "words" else rows.terms
        has_text = has_text and any(each is not None and len(each) for each in read)
        if not (has_text or rows.numbers.size or rows.categories.size):
            raise empty_vocabulary()
        if has_text and method.representation == "words":
            from sortyard.learners.words import common_words

            arrays["words"], texts_with = common_words(rows.text, method.vocabulary)
            arrays["text"] = rarities(len(rows), texts_with).astype(np.float32)
        elif has_text:
            vocabulary, arrays["text"] = _learn_text(rows.terms, method)
        features = cls(
            method.representation * has_text, vocabulary, known_categories(rows.categories), arrays
        )
        if method.select == "chi2":
            arrays["selected"] = by_chi2(features(rows), rows.label, method.keep)
        elif method.select == "correlation":
            arrays["selected"] = by_correlation(features(rows), rows.label, classes, method.keep)
        return features

    def __call__(self, rows: Rows) -> Any:
        return self.matrix(*self.parts(rows))

    def parts(self, rows: Rows) -> tuple[Any, np.ndarray]:
        """The measured features, and the categories as codes."""
        measured = Preparation(*self.arrays["preparation"])(rows.numbers)
        if self.representation:
            measured = _side_by_side(self._text(rows), measured)
        return measured, category_codes(rows.categories, self.categories)

    def matrix(self, measured: Any, codes: np.ndarray) -> Any:
        """Sparse if it has counted words or very many categories, and else dense."""
        flags = one_hot(codes, self.categories)
        whole = _side_by_side(measured, flags if flags.shape[1] > MOST_DENSE_CATEGORIES else flags.toarray())
        return whole[:, self.arrays["selected"]] if "selected" in self.arrays else whole

    @cached_property
    def _counter(self) -> CountVectorizer:
        return word_counter(self.vocabulary)

    def _counts(self, rows: Rows) -> Any:
        if self.representation == "words":
            from sortyard.learners.words import count_words

            return count_words(rows.text, self.arrays["words"])
        return self._counter.transform(
            _with_pairs(rows.terms) if self.representation == "ngrams" else rows.terms
        )

    def _text(self, rows: Rows) -> Any:
        weights = self.arrays["text"]
        if self.representation in ENCODED:
            return np.array([weights if vector is None else vector for vector in rows.terms])
        counts = self._counts(rows)
        if self.representation == "counts":
            return counts
        if self.representation not in COUNTED:
            return normalize(counts @ weights)
        counts.data = (1 + np.log(counts.data)) * weights[counts.indices]
        return normalize(counts, copy=False)


def deciding(method: Method) -> tuple[object, ...]:
    """Equal for the methods of one comparison that learn the same features from the same rows."""
    return method.representation, method.encoder, method.prepare, method.select


def _learn_text(terms: np.ndarray, method: Method) -> tuple[list[str], np.ndarray]:
    kind = method.representation
    if kind in ENCODED:  # the vector of a text that has none
        return [], np.zeros_like(next(vector for vector in terms if vector is not None))
    if kind not in COUNTED:
        return word_vectors(list(terms), WORD_DIMENSIONS, kind == "skipgram", method.seed)
    counter = CountVectorizer(analyzer=list, binary=True, max_features=method.vocabulary)
    texts_with = counter.fit_transform(_with_pairs(terms) if kind == "ngrams" else terms).sum(axis=0).A1
    return counter.get_feature_names_out().tolist(), rarities(len(terms), texts_with).astype(np.float32)


def _with_pairs(texts: np.ndarray) -> list[list[str]]:
    return [[*words, *map(" ".join, pairwise(words))] for words in texts]


def _side_by_side(left: Any, right: Any) -> Any:
    if not right.shape[1]:
        return left
    if sparse.issparse(left) or sparse.issparse(right):
        return sparse.hstack([sparse.csr_matrix(left), sparse.csr_matrix(right)], format="csr")
    return np.vstack([left.T, right.T]).T  # column by column, as trees read it
