"""Decide where a passage starts and ends."""

import re
import unicodedata
from itertools import product

import numpy as np
from numba import njit

from sortyard.reuse.words import Words, unspaced_size

Span = tuple[int, int]
"""The numbers of a first word and of the word after the last."""
_SHIFTS = sorted(product(range(5), repeat=2), key=sum)
_HEAVIEST = 6  # letters that a word counts for
_SURE = 50  # matched letters that make a start certain, whatever gap follows
_SENTENCE_WORDS = 8
_LOOSE_CHARACTERS = 40
_STOPS = ".!?。．！？؟।።"
_SENTENCE_END = re.compile(rf"[{_STOPS}]\S*\s|[。！？]")


@njit(cache=True, nogil=True)
def _onset(gains: np.ndarray) -> int:
    best = total = 0.0
    found = start = 0
    for at, gain in enumerate(gains):
        if total <= 0:
            total, start = 0.0, at
        total += gain
        if total > best:
            best, found = total, start
        if best >= _SURE:
            break
    return found


@njit(cache=True, nogil=True)
def trimmed(paired: np.ndarray, sizes: np.ndarray) -> tuple[int, int, float]:
    """The words from the first to the last dense run of partners, and the share of their letters with one.

    The closer a copy is, the more an unmatched word says that it has ended.
    """
    weights = np.minimum(sizes[: len(paired)], _HEAVIEST).astype(np.float64)
    first, last, density = 0, len(paired), 0.0
    for _ in range(2):
        penalty = min(3.0, max(0.35, 0.25 * density / (1.001 - density)))
        gains = np.where(paired, weights, -penalty * weights)
        first, last = _onset(gains), len(paired) - _onset(gains[::-1].copy())
        if last <= first:
            return 0, 0, 0.0
        density = (weights * paired)[first:last].sum() / weights[first:last].sum()
    return first, last, density


def _strays(ours: np.ndarray, theirs: np.ndarray) -> tuple[int, int]:
    """How many words of each text come before the first three that they have in the same order."""
    own, other = ours[:8].tolist(), theirs[:8].tolist()
    return next(((i, j) for i, j in _SHIFTS if own[i : i + 3] == other[j : j + 3]), (0, 0))


def in_step(ours: Words, own: Span, theirs: Words, other: Span) -> tuple[Span, Span]:
    """Rid a verbatim passage of the words at its ends that found a partner by chance."""
    mine, yours = ours.hashes[slice(*own)], theirs.hashes[slice(*other)]
    if min(len(mine), len(yours)) <= 8:
        return own, other
    (front, their_front), (back, their_back) = _strays(mine, yours), _strays(mine[::-1], yours[::-1])
    return (own[0] + front, own[1] - back), (other[0] + their_front, other[1] - their_back)


def to_sentences(words: Words, first: int, last: int) -> Span:
    """Take in the few words that complete the first and last sentence, as a rewriter changed those too."""

    def opens(word: int) -> bool:
        if word in (0, len(words.starts)):
            return True
        return bool(_SENTENCE_END.search(words.text, words.ends[word - 1], words.starts[word]))

    before = range(first, max(first - _SENTENCE_WORDS, 0) - 1, -1)
    after = range(last, min(last + _SENTENCE_WORDS, len(words.starts)) + 1)
    return next(filter(opens, before), first), next(filter(opens, after), last)


def shared_before(ours: str, start: int, theirs: str, their_start: int) -> int:
    """How many characters just before a passage belong to it: quotes, emoji, the rest of an unspaced run."""
    most = min(start, their_start, _LOOSE_CHARACTERS)
    return _shared(ours[start - most : start][::-1], theirs[their_start - most : their_start][::-1], _STOPS)


def shared_after(ours: str, end: int, theirs: str, their_end: int) -> int:
    most = _LOOSE_CHARACTERS
    return _shared(ours[end : end + most], theirs[their_end : their_end + most], "")


def _shared(ours: str, theirs: str, stops: str) -> int:
    count = 0
    for own, other in zip(ours, theirs, strict=False):
        loose = unicodedata.category(own)[0] in "PSM" or unspaced_size(ord(own))
        if own != other or own in stops or not loose:
            break
        count += 1
    return count
