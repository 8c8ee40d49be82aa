"""Find where two texts have the same pairs of words close together, and match the words around them.

A seed is two long words with at most two long words between them, in either order. A match is a seed that
both texts have: a row of the two words' numbers in the document, then in the source.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from sortyard.reuse.words import LONG
from sortyard.text.folding import mix

_APART = 3
_REPEATS = 4  # of one seed in the source, which keeps repetitive texts from taking quadratic time
_GAP = 30  # words between two matches of one passage
_REACH = 20  # words that a word may have moved
_FEWEST = 3
_EVERY = np.ones(1, bool)


class Seeds(NamedTuple):
    """In order of hash."""

    hashes: np.ndarray
    firsts: np.ndarray
    seconds: np.ndarray


@njit(cache=True, nogil=True, forceinline=True)
def _seed(first: np.uint64, second: np.uint64) -> np.uint64:
    return mix(min(first, second), max(first, second))


@njit(cache=True, nogil=True)
def seeds_in(matches: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """The hash of each match's seed."""
    return np.array([_seed(ours[match[0]], ours[match[1]]) for match in matches])


def seeds_of(hashes: np.ndarray, sizes: np.ndarray, sieve: np.ndarray = _EVERY) -> Seeds:
    return _seeds(hashes, sizes, sieve)


def sieve_for(seeds: Seeds) -> np.ndarray:
    """A table by the last bits of a hash, which passes these seeds and spares sorting most others."""
    sieve = np.zeros(16 << len(seeds.hashes).bit_length(), bool)
    sieve[seeds.hashes & np.uint64(len(sieve) - 1)] = True
    return sieve


@njit(cache=True, nogil=True)
def _seeds(hashes: np.ndarray, sizes: np.ndarray, sieve: np.ndarray) -> Seeds:
    long = np.flatnonzero(sizes >= LONG)
    seeds, count = np.empty(len(long) * _APART, np.uint64), 0
    firsts, seconds = np.empty(len(seeds), np.int64), np.empty(len(seeds), np.int64)
    for at, first in enumerate(long):
        for second in long[at + 1 : at + 1 + _APART]:
            seeds[count] = _seed(hashes[first], hashes[second])
            firsts[count], seconds[count] = first, second
            count += int(sieve[seeds[count] & np.uint64(len(sieve) - 1)])
    order = np.argsort(seeds[:count], kind="mergesort")
    return Seeds(seeds[order], firsts[order], seconds[order])


def groups_of_matches(ours: Seeds, theirs: Seeds) -> list[np.ndarray]:
    """Matches that lie close together in both texts, each group in the document's order."""
    matches = _matches(ours, theirs)
    matches = matches.take(matches[:, 0].argsort(kind="stable"), 0)
    groups = _groups(matches)
    matches = matches.take(groups.argsort(kind="stable"), 0)
    sizes = np.bincount(groups)
    bounds = pairwise([0, *sizes[sizes > 0].cumsum().tolist()])
    return [matches[start:end] for start, end in bounds if end - start >= _FEWEST]


@njit(cache=True, nogil=True)
def _matches(ours: Seeds, theirs: Seeds) -> np.ndarray:
    lows, highs = np.zeros(len(theirs.hashes), np.int64), np.zeros(len(theirs.hashes), np.int64)
    for at, seed in enumerate(theirs.hashes):
        if at < _REPEATS or theirs.hashes[at - _REPEATS] != seed:
            lows[at] = highs[at] = np.searchsorted(ours.hashes, seed)
            while highs[at] < len(ours.hashes) and ours.hashes[highs[at]] == seed:
                highs[at] += 1
    matches, count = np.empty((highs.sum() - lows.sum(), 4), np.int32), 0
    for at in range(len(lows)):
        for own in range(lows[at], highs[at]):
            matches[count, 0], matches[count, 1] = ours.firsts[own], ours.seconds[own]
            matches[count, 2], matches[count, 3] = theirs.firsts[at], theirs.seconds[at]
            count += 1
    return matches


@njit(cache=True, nogil=True)
def _root(parents: np.ndarray, at: int) -> int:
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@njit(cache=True, nogil=True)
def _groups(matches: np.ndarray) -> np.ndarray:
    parents = np.arange(len(matches))
    for at in range(len(matches)):
        before = at - 1
        while before >= 0 and matches[at, 0] - matches[before, 0] <= _GAP:
            if abs(matches[at, 2] - matches[before, 2]) <= _GAP:
                parents[_root(parents, at)] = _root(parents, before)
            before -= 1
    for at in range(len(matches)):
        parents[at] = _root(parents, at)
    return parents


@njit(cache=True, nogil=True)
def match_words(
    matches: np.ndarray, ours: np.ndarray, theirs: np.ndarray
) -> tuple[int, np.ndarray, int, np.ndarray]:
    """For each text, the first word in reach of a group, and which words from there have a partner."""
    low, their_low = max(0, matches[0, 0] - _REACH), max(0, matches[:, 2].min() - _REACH)
    paired = np.zeros(min(len(ours), matches[:, 1].max() + _REACH + 1) - low, np.bool_)
    taken = np.zeros(min(len(theirs), matches[:, 3].max() + _REACH + 1) - their_low, np.bool_)
    for match in matches:
        paired[match[0] - low] = paired[match[1] - low] = True
        taken[match[2] - their_low] = taken[match[3] - their_low] = True
        for step in range(1, _APART + 1):  # the short words that follow
            word, other = match[0] + step, match[2] + step
            if word == len(ours) or other == len(theirs) or ours[word] != theirs[other]:
                break
            paired[word - low] = taken[other - their_low] = True
    for reach in (0, _REACH):  # words in their own place first, then those that moved
        near = 0
        for at in range(len(paired)):
            word = low + at
            while near + 1 < len(matches) and matches[near + 1, 0] - word <= word - matches[near, 0]:
                near += 1
            expected = matches[near, 2] + word - matches[near, 0] - their_low
            for step in range(0 if paired[at] else 2 * reach + 1):
                other = expected + ((step + 1) // 2 if step % 2 else -(step // 2))
                free = 0 <= other < len(taken) and not (reach and taken[other])
                if free and theirs[their_low + other] == ours[word]:
                    paired[at] = taken[other] = True
                    break
    return low, paired, their_low, taken
