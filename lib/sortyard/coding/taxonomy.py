"""A classification's codes, with their titles and parents."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col

MOST_CODES = 100_000
HEADERS = {"code": ("code", "label"), "title": ("title", "name"), "parent": ("parent", "parent_code")}


@dataclass(frozen=True)
class Taxonomy:
    """`titles` has every code; `parents` those below the top. With no codes, it stands for no taxonomy."""

    titles: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: DataFrame, name: str) -> "Taxonomy":
        """Read a table of `code`, and `title` or `parent`. A parent needs no row of its own."""
        rows = _rows(frame, name)
        if twice := sorted(set(rows.code[rows.code.duplicated()])):
            raise InputError(
                f"{name} gives {listing(twice)} two titles or parents.", "Keep one row for each."
            )
        below = rows[(rows.parent != "") & (rows.parent != rows.code)]
        parents = dict(zip(below.code, below.parent, strict=True))
        titles = dict.fromkeys(parents.values(), "") | dict(zip(rows.code, rows.title, strict=True))
        taxonomy = cls(titles, parents)
        for code in parents:
            taxonomy.path(code)
        return taxonomy

    def path(self, code: str) -> list[str]:
        """The code's ancestors from the top down, and the code itself."""
        found = [code]
        while parent := self.parents.get(found[-1]):
            if parent in found:
                raise InputError(f"In the taxonomy, {parent!r} is its own ancestor.", "Mend its parent.")
            found.append(parent)
        return found[::-1]

    def unknown(self, codes: Iterable[str]) -> list[str]:
        """The codes that are not in the taxonomy, if there is one."""
        return sorted(set(codes) - set(self.titles)) if self.titles else []

    def accuracy_by_level(self, pairs: pd.DataFrame) -> list[float]:
        """From the `weight` of each `truth` and `prediction`: the share right down to each level."""
        paths = [(self.path(a), self.path(b)) for a, b in zip(pairs.truth, pairs.prediction, strict=True)]
        depth = max(len(truth) for truth, _ in paths) if self.parents else 0
        right = ([a[:level] == b[:level] for a, b in paths] for level in range(1, depth + 1))
        return [float(pairs.weight[each].sum() / pairs.weight.sum()) for each in right]


def _rows(frame: DataFrame, name: str) -> pd.DataFrame:
    known = {column.strip().casefold().replace(" ", "_"): column for column in frame.columns}
    found = {role: known[each] for role, names in HEADERS.items() for each in names[::-1] if each in known}
    if "code" not in found or len(found) == 1:
        raise InputError(
            f"{name} has the columns {listing(frame.columns)}.",
            "A taxonomy needs `code`, with `title`, `parent` or both.",
        )
    cells = [
        (col(found[role]) if role in found else F.lit("")).cast("string").alias(role) for role in HEADERS
    ]
    rows = frame.select(*cells).distinct().limit(MOST_CODES + 1).toPandas()
    if len(rows) > MOST_CODES:
        raise InputError(f"{name} has more than {MOST_CODES:,} codes.", "Give the table of codes alone.")
    rows = rows.fillna("").map(str.strip).drop_duplicates().sort_values("code")
    return rows[rows.code != ""]
