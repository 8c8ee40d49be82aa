"""Fold away what does not change a title's meaning (case, accents, width), and split it into words.

Words are runs of letters or runs of digits, so `750ml` and `750 ML` are the same two. An ideograph, a
symbol or a punctuation mark is a word by itself.
"""

import html
import re
import unicodedata
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

SPACE, LETTER, DIGIT, IDEOGRAPH, SYMBOL = range(5)
TABLE_SIZE = 0x20000  # above it there are only ideographs, tags and private use
SEVERAL = ANY_LENGTH = 1 << 31
MOST_GROWTH = 6  # folded characters for each byte, reached by U+FDFA
FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
Whole = Any  # in a kernel, Python's integers and NumPy's are one type

_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0640\u0670\ufe00-\ufe0f\xad\u200c\u200d]")
_ENTITY, _BETWEEN = re.compile("(&#?[0-9A-Za-z]+;?)"), "\ud800"  # no decoded text has half a surrogate pair
_IDEOGRAPHS = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_LATIN_WITH = re.compile("LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH .*)?")
_PLAIN = str.maketrans("‘’‚`´“”„«»‐‑‒–—−", "'''''\"\"\"\"\"------") | {0xE6: "ae", 0x153: "oe"}


def fold_character(character: str) -> str:
    """What one character becomes: nothing, one character or several."""
    folded = unicodedata.normalize("NFKD", character.translate(_PLAIN)).casefold()
    return "".join(map(_base, _IGNORED.sub("", unicodedata.normalize("NFKD", folded)).translate(_PLAIN)))


def _base(character: str) -> str:
    """Letters such as ł and ø have no decomposition, but their names give the plain letter."""
    if character.isdecimal():
        return str(int(character))
    found = _LATIN_WITH.fullmatch(unicodedata.name(character, "")) if character.islower() else None
    return found[1].lower() if found else character


def kind_of(character: str) -> int:
    """The part that a folded character plays in splitting."""
    if _IDEOGRAPHS.match(character):
        return IDEOGRAPH
    kinds = {"L": LETTER, "M": LETTER, "N": DIGIT, "P": SYMBOL, "S": SYMBOL}
    return SPACE if character == "\ufffd" else kinds.get(unicodedata.category(character)[0], SPACE)


@cache
def folding_table() -> np.ndarray:
    """For each code point, `kind << 24 | character`; or SEVERAL, an offset and a count of such entries."""
    table = np.zeros(TABLE_SIZE, np.uint32)
    several: list[int] = []
    table[0x3400:0xA000] = np.arange(0x3400, 0xA000) | IDEOGRAPH << 24
    entry = cache(lambda character: kind_of(character) << 24 | ord(character))
    for point in (*range(0x3400), *range(0xA000, TABLE_SIZE)):
        character = chr(point)
        category = unicodedata.category(character)
        if category in ("Cn", "Co", "Cs"):
            continue
        simple = category in ("Lo", "So") and point > 0x700
        folded = unicodedata.normalize("NFKD", character) if simple else ""
        if folded != character and not 0xAC00 <= point <= 0xD7A3:
            folded = fold_character(character)
        if len(folded) == 1:
            table[point] = entry(folded)
        else:
            table[point] = SEVERAL | (TABLE_SIZE + len(several)) << 8 | len(folded)
            several.extend(map(entry, folded))
    return np.concatenate([table, np.array(several, np.uint32)])


def text_buffers(texts: pa.Array, longest: int = ANY_LENGTH) -> tuple[np.ndarray, np.ndarray]:
    """The offsets and UTF-8 bytes of Arrow strings, with HTML entities decoded in all but overlong ones."""
    texts = texts.cast(pa.large_binary())
    offsets, data = _buffers(texts)
    semicolons = offsets[0] + np.flatnonzero(data[offsets[0] : offsets[-1]] == ord(";"))
    with_entity = _has_entity(offsets, data, semicolons) & (np.diff(offsets) <= longest)
    if with_entity.any():
        rows = texts.filter(with_entity).to_pylist()
        joined = _BETWEEN.join(row.decode(errors="replace") for row in rows)
        decoded = _unescaped(_unescaped(joined)).split(_BETWEEN)
        texts = pc.replace_with_mask(texts, with_entity, pa.array(decoded, pa.large_binary()))
        return _buffers(texts)
    return offsets, data


def _unescaped(text: str) -> str:
    """Each distinct entity is read once. Python refuses to read an endless number."""
    read = cache(lambda entity: html.unescape(re.sub(r"&#\d{100,};?", " ", entity)))
    parts = _ENTITY.split(text)
    parts[1::2] = map(read, parts[1::2])
    return "".join(parts)


def _buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = texts.fill_null(b"").buffers() if texts.null_count else texts.buffers()
    start = 0 if texts.null_count else texts.offset
    ends = np.frombuffer(memoryview(offsets).toreadonly(), np.int64)[start : start + len(texts) + 1]
    return ends, np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)


@njit(cache=True, nogil=True)
def _has_entity(offsets: np.ndarray, data: np.ndarray, semicolons: np.ndarray) -> np.ndarray:
    """Whether each text has an ampersand shortly before a semicolon."""
    found = np.zeros(len(offsets) - 1, np.bool_)
    row = 0
    for at in semicolons:
        while offsets[row + 1] <= at:
            row += 1
        found[row] |= (data[max(offsets[row], at - 33) : at] == 38).any()
    return found


@njit(cache=True, nogil=True)
def word_space(offsets: np.ndarray, longest: int = ANY_LENGTH) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Room for `split_words` to work on the longest of these texts: characters, starts, hashes."""
    size = MOST_GROWTH * (min(np.diff(offsets).max(), longest) if len(offsets) > 1 else 0) + 2
    return np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint64)


@njit(cache=True, nogil=True, forceinline=True)
def _code_point(data: np.ndarray, at: int, end: int) -> tuple[Whole, int]:
    """Decode UTF-8 at a place; give the code point and the next place. A broken sequence is a space."""
    first = np.int64(data[np.uint64(at)])
    if first < 0x80:
        return first, at + 1
    length = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    if first < 0xC2 or at + length > end:
        return 32, at + 1
    point = first & (0x7F >> length)
    for more in range(at + 1, at + length):
        byte = np.int64(data[np.uint64(more)])
        if byte & 0xC0 != 0x80:
            return 32, more
        point = point << 6 | byte & 0x3F
    return point, at + length


@njit(cache=True, nogil=True, forceinline=True)
def split_words(
    data: np.ndarray,
    at: int,
    end: int,
    table: np.ndarray,
    characters: np.ndarray,
    starts: np.ndarray,
    hashes: np.ndarray,
    before: int = 0,
) -> int:
    """Fold one text, and put its words after those `before`; give the number of all.

    Word `i` is `characters[starts[i]:starts[i + 1]]`.
    """
    words: Whole = np.int64(before)
    length: Whole = np.int64(starts[words]) if words else 0
    pending: Whole = 0  # from here to `last` are the entries of an expansion that are still to come
    last: Whole = 0
    previous, running = SPACE, FNV_START
    while at < end or pending < last:
        if pending < last:
            entry: Whole = np.int64(table[pending])
            pending += 1
        else:
            point, at = _code_point(data, at, end)
            if point < TABLE_SIZE:
                entry = np.int64(table[np.uint64(point)])
            else:
                entry = IDEOGRAPH << 24 | point if point < 0x40000 else 0
            if entry >= SEVERAL:
                pending = (entry - SEVERAL) >> 8
                last = pending + (entry & 0xFF)
                continue
        # No branch follows: where words end cannot be predicted. A space writes past what is counted.
        kind = entry >> 24
        inside = np.int64(kind != SPACE)
        begins = inside & (np.int64(kind != previous) | np.int64(kind >= IDEOGRAPH))
        starts[np.uint64(words)], characters[np.uint64(length)] = length, entry
        words, length, previous = words + begins, length + inside, kind
        running = ((FNV_START if begins else running) ^ np.uint64(entry)) * FNV_PRIME
        hashes[np.uint64(words - inside)] = running
    starts[words] = length
    return words


@njit(cache=True, nogil=True, forceinline=True)
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    """Hash two hashes in order."""
    value = (first ^ first >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) + second
    value = (value ^ value >> np.uint64(32)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@njit(cache=True, nogil=True)
def _fingerprints(offsets: np.ndarray, data: np.ndarray, table: np.ndarray) -> np.ndarray:
    characters, starts, hashes = word_space(offsets)
    found = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(found)):
        count = split_words(data, offsets[row], offsets[row + 1], table, characters, starts, hashes)
        for word in range(count):
            found[row] = mix(found[row], hashes[word])
    return found


def fingerprints(texts: pa.Array) -> np.ndarray:
    """A 64-bit number that is equal for texts that fold to the same words, and 0 for one with no words."""
    return _fingerprints(*text_buffers(texts), folding_table()).view(np.int64)
