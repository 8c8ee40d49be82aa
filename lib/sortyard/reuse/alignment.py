"""Find the passages that one document shares with a source, verbatim or lightly rewritten."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sortyard.reuse.boilerplate import Common, boilerplate_in, runs
from sortyard.reuse.edges import Span, in_step, shared_after, shared_before, to_sentences, trimmed
from sortyard.reuse.seeds import groups_of_matches, match_words, seeds_in, seeds_of, sieve_for
from sortyard.reuse.stock import Stock
from sortyard.reuse.words import Words, words_of

_EVIDENCE, _RARE_EVIDENCE = 68, 50  # letters
_THICK, _RARE_THICK = 0.26, 0.21  # shares of a passage's letters
_SOME_PHRASES, _MANY_PHRASES, _MOST_PHRASES = 0.28, 0.4, 0.55  # shares of its pairs of neighbouring words
_DENSITY = 0.4  # the share of letters in words that have a partner
_VERBATIM, _FEWEST_LETTERS = 0.95, 90
_SURROUNDINGS = 100  # words
_BETWEEN, _SKIPPED = 100, 2000  # characters between two passages, in the document and in the source


class Passage(NamedTuple):
    """In code points, ends exclusive."""

    start: int
    end: int
    source_start: int
    source_end: int


class Document:
    """A text made ready to be aligned with many sources.

    The words of its boilerplate count neither for a passage nor against it.
    """

    def __init__(self, text: str, stock: Stock, common: Common) -> None:
        self.words, self._stock = words_of(text), stock
        boilerplate = boilerplate_in(self.words, common)
        self.boilerplate_share = float(boilerplate.sum() / max(len(boilerplate), 1))
        starts, ends = self.words.starts, self.words.ends
        self.boilerplate = [text[starts[first] : ends[last - 1]] for first, last in runs(boilerplate)]
        self._shortest = min(_FEWEST_LETTERS, 0.8 * self.words.sizes.sum())
        self.words.sizes[boilerplate] = self.words.hashes[boilerplate] = 0
        self._seeds = seeds_of(self.words.hashes, self.words.sizes)
        self._sieve = sieve_for(self._seeds)

    def passages(self, text: str, offset: int = 0) -> list[Passage]:
        """Align with a source's text, or with the part of it that starts at `offset`."""
        source = words_of(text)
        groups = groups_of_matches(self._seeds, seeds_of(source.hashes, source.sizes, self._sieve))
        judged = list(filter(None, (self._passage(group, source) for group in groups)))
        found = [passage for passage, verbatim in judged if verbatim]
        found += _joined(without_repeats(passage for passage, verbatim in judged if not verbatim))
        return [Passage(start, end, offset + low, offset + high) for start, end, low, high in found]

    def _passage(self, matches: np.ndarray, theirs: Words) -> tuple[Passage, bool] | None:
        """The passage around a group of matches, if they amount to one, and whether it is verbatim."""
        ours = self.words
        low, paired, their_low, taken = match_words(matches, ours.hashes, theirs.hashes)
        first, last, density = trimmed(paired, ours.sizes[low:])
        their_first, their_last, their_density = trimmed(taken, theirs.sizes[their_low:])
        own, other = (low + first, low + last), (their_low + their_first, their_low + their_last)
        if ours.sizes[slice(*own)].sum() < self._shortest or min(density, their_density) < _DENSITY:
            return None
        if verbatim := min(density, their_density) >= _VERBATIM:
            own, other = in_step(ours, own, theirs, other)
        elif density >= _VERBATIM or _is_rewritten(matches, ours, own, theirs, other, self._stock):
            own, other = to_sentences(ours, *own), to_sentences(theirs, *other)
        else:
            return None
        start, their_start = int(ours.starts[own[0]]), int(theirs.starts[other[0]])
        end, their_end = int(ours.ends[own[1] - 1]), int(theirs.ends[other[1] - 1])
        before = shared_before(ours.text, start, theirs.text, their_start)
        after = shared_after(ours.text, end, theirs.text, their_end)
        return Passage(start - before, end + after, their_start - before, their_end + after), verbatim


def _is_rewritten(
    matches: np.ndarray, ours: Words, own: Span, theirs: Words, other: Span, stock: Stock
) -> bool:
    """Two authors on one subject share many words too, but thinly spread, seldom in the same phrases, and
    in terms that others use as well.

    The evidence is the letters of the distinct words in seeds. A word that recurs nearby is more likely the
    subject, and counts less. The rare evidence also weighs each word by the rarest of its seeds.
    """
    seeded = matches[:, :2].ravel()
    inside = (seeded >= own[0]) & (seeded < own[1])
    seeded = seeded[inside]
    words, firsts = np.unique(ours.hashes[seeded], return_index=True)
    evidence = np.minimum(ours.sizes[seeded[firsts]], 8)
    if evidence.sum() >= _EVIDENCE:
        evidence = evidence * (_uses(words, ours.hashes, *own) * _uses(words, theirs.hashes, *other)) ** -0.25
    if evidence.sum() < _EVIDENCE:
        return False
    letters = ours.sizes[slice(*own)].sum()
    phrases = _same_phrases(ours.hashes[slice(*own)], theirs.hashes[slice(*other)])
    if phrases > _MOST_PHRASES:
        return True
    if evidence.sum() <= _THICK * letters and phrases <= _SOME_PHRASES:
        return False
    rarity, numbers = np.zeros(len(words)), words.searchsorted(ours.hashes[seeded])
    np.maximum.at(rarity, numbers, np.repeat(stock.rarity(seeds_in(matches, ours.hashes)), 2)[inside])
    rare = evidence @ rarity
    return bool(rare >= _RARE_EVIDENCE and (rare > _RARE_THICK * letters or phrases > _MANY_PHRASES))


def _same_phrases(ours: np.ndarray, theirs: np.ndarray) -> float:
    phrases, their_phrases = (words[:-1] * np.uint64(3) + words[1:] for words in (ours, theirs))
    return np.count_nonzero(_counts(phrases, their_phrases)) / len(phrases)


def _uses(words: np.ndarray, hashes: np.ndarray, first: int, last: int) -> np.ndarray:
    return np.maximum(_counts(words, hashes[max(0, first - _SURROUNDINGS) : last + _SURROUNDINGS]), 1)


def _counts(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    among = np.sort(among)
    return among.searchsorted(values, "right") - among.searchsorted(values)


def _joined(passages: list[Passage]) -> list[Passage]:
    """Rewritten passages that follow each other are one, which leaves out some sentences of its source."""
    joined = passages[:1]
    for passage in passages[1:]:
        last = joined[-1]
        skipped = max(passage.source_start - last.source_end, last.source_start - passage.source_end)
        if passage.start - last.end > _BETWEEN or skipped > _SKIPPED:
            joined.append(passage)
            continue
        low, high = min(last.source_start, passage.source_start), max(last.source_end, passage.source_end)
        joined[-1] = Passage(last.start, max(last.end, passage.end), low, high)
    return joined


def without_repeats(passages: Iterable[Passage]) -> list[Passage]:
    """Of passages from one source that mostly cover the same text, keep the longest."""
    kept: list[Passage] = []
    for passage in sorted(passages, key=lambda each: (each.start, -each.end, each.source_start)):
        if kept and 2 * (kept[-1].end - passage.start) > _length(passage) <= _length(kept[-1]):
            continue
        while kept and 2 * (kept[-1].end - passage.start) > _length(kept[-1]) < _length(passage):
            kept.pop()
        kept.append(passage)
    return kept


def _length(passage: Passage) -> int:
    return passage.end - passage.start


def covered(passages: Iterable[Passage]) -> int:
    """The code points that lie in at least one passage."""
    total = reached = 0
    for passage in sorted(passages):
        total += max(0, passage.end - max(passage.start, reached))
        reached = max(reached, passage.end)
    return total
