"""The words and short phrases that set a cluster apart."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import rel_entr

from sortyard.clustering.geometry import membership

_MARKS = "\u0300-\u036f\u0900-\u0e7f"  # accents and vowel signs, which `\w` leaves out
_WORD_OR_BREAK = re.compile(rf"[\w{_MARKS}]+(?:['’-][\w{_MARKS}]+)*|[^\w\s]")
_ENDING = re.compile("(ies|y|s)$")
_KEYWORDS = 10
_BONUS_BY_WORDS = (1, 1.5, 2)  # a phrase is shown in place of a part that is not much more telling
_ROOT_LETTERS = 6
_UNSEEN_TEXTS = 10  # added to the other clusters, so that no term is impossible there


class Terms:
    """Which of some texts hold which terms. No term holds a stop word, a bare number or punctuation."""

    def __init__(self, texts: Sequence[str], stop_words: Collection[str]) -> None:
        stops = frozenset(stop_words)
        found = [dict.fromkeys(_terms(text, stops)) for text in texts]
        self.terms = np.array([], str)
        self.holds = sparse.csr_array((len(texts), 0), dtype=np.float32)
        if any(found):
            columns, self.terms = pd.factorize(np.array(list(chain.from_iterable(found)), object))
            starts = np.cumsum([0, *map(len, found)])
            self.holds = sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))
        self.bonus = np.array([_BONUS_BY_WORDS[term.count(" ")] for term in self.terms])

    def keywords(self, labels: np.ndarray) -> list[list[int]]:
        """Each cluster's best terms, as indexes.

        A term scores p ln(p / q), where p is the share of the cluster's texts that hold it and q that of
        the others. It must occur twice, unless the cluster is tiny.
        """
        counts, totals = membership(labels) @ self.holds, self.holds.sum(axis=0)
        chosen = []
        for label, size in enumerate(np.bincount(labels)):
            row = counts[[label]]
            terms, inside = row.indices, row.data
            others = (totals[terms] - inside + 1) / (len(labels) - size + _UNSEEN_TEXTS)
            scores = rel_entr(inside / max(size, 1), others) * self.bonus[terms]
            scores[inside < (2 if size > 3 else 1)] = 0
            order = np.lexsort((terms, -scores))
            chosen.append(self._unlike(terms[order[scores[order] > 0]]))
        return chosen

    def shares(self, labels: np.ndarray, terms: Sequence[int]) -> np.ndarray:
        """Clusters by terms: the share of the cluster's texts that hold the term."""
        counts = membership(labels) @ self.holds[:, np.array(terms, int)]
        return counts.toarray() / np.maximum(np.bincount(labels), 1)[:, None]

    def coherence(self, terms: Sequence[int]) -> float:
        """The mean normalised pointwise mutual information of pairs of terms, from -1 to 1."""
        holds = self.holds[:, np.array(terms, int)]
        together = (holds.T @ holds).toarray() / (holds.shape[0] + 1)
        pairs = [
            np.log(together[a, b] / (together[a, a] * together[b, b])) / -np.log(together[a, b])
            if together[a, b]
            else -1
            for a, b in combinations(range(len(terms)), 2)
        ]
        return float(np.mean(pairs)) if pairs else 0.0

    def _unlike(self, ranked: np.ndarray) -> list[int]:
        """Skip a term that is part of a better one, contains it, or differs only in its ending."""
        chosen: dict[int, set[str]] = {}
        for term in ranked:
            roots = {_ENDING.sub("", word)[:_ROOT_LETTERS] for word in self.terms[term].split()}
            if not any(roots <= other or other <= roots for other in chosen.values()):
                chosen[int(term)] = roots
            if len(chosen) == _KEYWORDS:
                break
        return list(chosen)


def _terms(text: str, stops: frozenset[str]) -> Iterator[str]:
    phrases: list[str] = []
    for word in _WORD_OR_BREAK.findall(text.lower()):
        if len(word) < 2 or word in stops or not (word[0].isalpha() or word[-1].isalpha()):
            phrases = []
        else:
            phrases = [word, *[f"{start} {word}" for start in phrases[: len(_BONUS_BY_WORDS) - 1]]]
            yield from phrases
