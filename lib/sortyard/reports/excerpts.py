"""The longest passages of the documents with the most reuse, cut out and marked for reading."""

from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.reuse.words import LONG, Words, words_of
from sortyard.runtime.frames import local_frame

DOCUMENTS, PASSAGES = 50, 5
_CONTEXT, _SHOWN = 100, 2000  # characters


def most_reused(found: DataFrame, everything: DataFrame) -> list[dict[str, Any]]:
    """Each has `shown`, a list of passages: the document's side, then the source's."""
    by_length = F.expr("transform(passages, p -> struct(p.start - p.end, p.start, p.source_id, p))")
    top = found.where("reused_share > 0").orderBy(F.desc("reused_share"), "id").limit(DOCUMENTS)
    rows = top.select(
        *("key", "id", "reused_share", "top_source"),
        F.size("passages").alias("count"),
        F.size(F.array_distinct("passages.source")).alias("sources"),
        F.slice(F.array_sort(by_length), 1, PASSAGES)["p"].alias("longest"),
    ).collect()
    places = [
        [((row.key, p.start, p.end), (p.source, p.source_start, p.source_end)) for p in row.longest]
        for row in rows
    ]
    cut = _cut(everything, {side for some in places for pair in some for side in pair})
    return [
        row.asDict() | {"shown": [_side_by_side(cut[ours], cut[theirs]) for ours, theirs in some]}
        for row, some in zip(rows, places, strict=True)
    ]


def _cut(everything: DataFrame, places: set[tuple[int, int, int]]) -> dict[tuple[int, ...], dict[str, Any]]:
    wanted = local_frame(
        [{"key": key, "start": start, "stop": end} for key, start, end in places],
        "key long, start int, stop int",
    )
    rows = everything.join(F.broadcast(wanted), "key").selectExpr(
        *("key", "id", "start", "stop", "date_format(date, 'yyyy-MM-dd') as date"),
        f"right(left(text, start), {_CONTEXT}) as before",
        f"substr(text, start + 1, least(stop - start, {_SHOWN})) as passage",
        f"substr(text, stop + 1, {_CONTEXT}) as after",
        f"greatest(stop - start - {_SHOWN}, 0) as hidden",
    )
    return {(row.key, row.start, row.stop): row.asDict() for row in rows.collect()}


def _side_by_side(ours: dict[str, Any], theirs: dict[str, Any]) -> list[dict[str, Any]]:
    own, other = words_of(ours["passage"]), words_of(theirs["passage"])
    return [ours | {"pieces": _marked(own, other)}, theirs | {"pieces": _marked(other, own)}]


def _marked(words: Words, other: Words) -> list[tuple[str, bool]]:
    """A text in pieces, and whether the other has each. A short word counts only beside a shared one."""
    shared = np.isin(words.hashes, other.hashes)
    padded = np.pad(shared, 1)
    shared &= (words.sizes >= LONG) | padded[:-2] | padded[2:]
    changes = np.flatnonzero(np.diff(np.pad(shared, 1)))
    pieces, reached = [], 0
    for start, end in zip(words.starts[changes[::2]], words.ends[changes[1::2] - 1], strict=True):
        pieces += [(words.text[reached:start], False), (words.text[max(start, reached) : end], True)]
        reached = end
    return [*pieces, (words.text[reached:], False)]
