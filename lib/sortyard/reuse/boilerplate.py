"""Tell which of a document's widespread text is boilerplate, and which is a paragraph that many copied."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortyard.reuse.prints import SHORTEST_WORD, WIDTH
from sortyard.reuse.words import Words

_STRETCH, _MARKED_IN_STRETCH = 12, 8  # fingerprints
_AS_MANY = 0.9
_PARAGRAPH, _SLIGHT = 25, 1 / 25  # words, and a share of the document's


class Common(NamedTuple):
    """A document's fingerprints that more than `common` documents have."""

    places: Sequence[int] = ()
    """In rising order."""
    holders: Sequence[int] = ()
    fixed: Sequence[bool] = ()
    """Whether the join took it for boilerplate."""


def boilerplate_in(words: Words, common: Common) -> np.ndarray:
    """For each word, whether it is boilerplate.

    That is text which the join took for it; text that as many documents have, such as the rest of a form;
    and any widespread text that is less than a paragraph, or a slight part of the document.
    """
    if len(common.places) < _MARKED_IN_STRETCH:
        return np.zeros(len(words.sizes), bool)
    places, holders, fixed = map(np.asarray, common)
    widespread = _thick(words, places)
    if not widespread.any():
        return widespread
    found = _thick(words, places[fixed])
    if found.any():
        usual = np.quantile(holders[fixed & np.isin(places, words.starts[found])], 0.25)
        found |= _thick(words, places[fixed | (holders >= _AS_MANY * usual)])
    rest = np.flatnonzero(widespread & ~found)
    for near in np.split(rest, np.flatnonzero(np.diff(rest) > _PARAGRAPH) + 1):  # edits break a paragraph up
        found[near] = len(near) > 0 and near[-1] - near[0] < max(_PARAGRAPH, _SLIGHT * len(found))
    return found


def runs(marked: np.ndarray) -> np.ndarray:
    """A row for each run of true values: its first, and the one after its last."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def _thick(words: Words, places: np.ndarray) -> np.ndarray:
    """The words where the fingerprints at these places lie thick."""
    found = np.zeros(len(words.sizes), bool)
    if len(places) < _MARKED_IN_STRETCH:
        return found
    printed = np.flatnonzero(words.sizes >= SHORTEST_WORD)
    marked = np.isin(words.starts[printed], places)
    stretch = np.ones(_STRETCH, int)
    thick = np.convolve(np.convolve(marked, stretch) >= _MARKED_IN_STRETCH, stretch, "valid") > 0
    covered = np.convolve(marked & thick, np.ones(WIDTH, int))[: len(printed)] > 0
    found[printed[covered]] = True
    short = np.flatnonzero(words.sizes < SHORTEST_WORD)
    found[short] = np.append(False, covered)[np.searchsorted(printed, short)]  # they go with the word before
    return found
