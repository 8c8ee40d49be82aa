"""The last stage of every regression."""

from typing import ClassVar

from pyspark.ml import Model
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.learners.candidates import FAMILIARITY, LABELS, SCHEMA, STATUSES, status
from sortyard.learners.fitted import PROBABILITIES
from sortyard.runtime.columns import with_results
from sortyard.runtime.stages import Stage


class Estimate(Stage, Model):
    """A row is `auto` if its familiarity reaches `least_familiarity`. The model reads `width` features."""

    statuses: ClassVar = STATUSES

    label: str = ""
    least_familiarity: float = 0.0
    width: int = 0

    def _transform(self, frame: DataFrame) -> DataFrame:
        return with_results(frame, self.columns(), drop=[*SCHEMA.names, PROBABILITIES])

    def columns(self) -> dict[str, Column]:
        """The results, as expressions over the candidates' columns."""
        return {
            "prediction": F.when(F.col(LABELS[0]) >= 0, F.col(PROBABILITIES)[0]),
            "status": status(F.col(FAMILIARITY) >= self.least_familiarity),
        }
