"""The last stage of every classifier: from candidates to a label, a confidence and a status."""

from dataclasses import field
from typing import ClassVar

from pyspark.ml import Model
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.taxonomy import Taxonomy
from sortyard.learners.candidates import DIGITS, FAMILIARITY, LABELS, SCHEMA, SCORES, STATUSES, status
from sortyard.runtime.columns import constant, with_results
from sortyard.runtime.stages import Stage


class Decision(Stage, Model):
    """A row is `auto` if its confidence reaches `threshold` and its familiarity `least_familiarity`.

    With a taxonomy, a familiar `review` row is offered its prediction's parent, if the candidates under
    that parent together reach `parent_threshold`.
    """

    statuses: ClassVar = STATUSES

    label: str = ""
    label_type: str = "string"
    classes: list[str] = field(default_factory=list)
    precision: float = 0.95
    threshold: float | None = None
    least_familiarity: float = 0.0
    titles: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    parent_threshold: float | None = None

    @property
    def results(self) -> tuple[str, ...]:
        """The names of the columns that this stage adds."""
        by_taxonomy = ("prediction_title", "parent") if self.titles else ()
        return ("prediction", "confidence", "alternatives", "status", "decided_by", *by_taxonomy)

    @property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy(self.titles, self.parents)

    def _transform(self, frame: DataFrame) -> DataFrame:
        return with_results(frame, self.columns(), drop=SCHEMA.names)

    def familiar(self) -> Column:
        return F.col(FAMILIARITY) >= self.least_familiarity

    def spelled(self, label: Column) -> Column:
        """A label's text as `classes` would have it: `1.0` is `1` where the labels are whole numbers."""
        typed = label.cast(self.label_type)
        same = F.coalesce(typed.cast("double") == label.cast("double"), F.lit(True))
        return F.when(same & typed.isNotNull(), typed.cast("string")).otherwise(label)

    def columns(self) -> dict[str, Column]:
        """The results, as expressions over the candidates' columns."""
        ranked = [F.col(name) for name in LABELS]
        names = constant(self.classes).cast(f"array<{self.label_type}>")
        chances = [F.col(name) / DIGITS for name in SCORES]
        scored = ranked[0] >= 0
        sure = F.lit(False) if self.threshold is None else (chances[0] >= self.threshold) & self.familiar()
        alternatives = [
            F.struct(F.get(names, ranked[at]).alias("label"), chances[at].alias("probability"))
            for at in range(1, min(3, len(self.classes)))
        ]
        return {
            "prediction": F.get(names, ranked[0]),
            "confidence": F.when(scored, chances[0]),
            "alternatives": F.when(scored, F.array(*alternatives)),
            "status": status(sure),
            "decided_by": F.when(scored, "model"),
            **(self._by_taxonomy(ranked, chances, sure) if self.titles else {}),
        }

    def _by_taxonomy(self, ranked: list[Column], chances: list[Column], sure: Column) -> dict[str, Column]:
        titles = constant([self.titles.get(name) or None for name in self.classes])
        by_class = constant([self.parents.get(name) for name in self.classes])
        parents = [F.get(by_class, at) for at in ranked]
        second, third = (F.when(parents[at] == parents[0], chances[at]).otherwise(0) for at in (1, 2))
        together = chances[0] + second + third
        offered = ~sure & self.familiar() & (together >= (self.parent_threshold or 2))
        return {"prediction_title": F.get(titles, ranked[0]), "parent": F.when(offered, parents[0])}
