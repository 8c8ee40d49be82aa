"""How good a classifier's predictions are, from counts whose size does not grow with the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.metrics.classes import Confusion, accuracy, confusion, f1_scores, macro_f1, ratio
from sortyard.runtime.frames import held

BINS = 10
MOST_PAIRS = 1_000_000
EXAMPLE_LENGTH = 160


@dataclass(frozen=True)
class Assessment:
    """`pairs` has `truth`, `prediction`, `weight` and `examples`; `levels` has, for each `confidence`,
    `familiar` and `auto`, the `weight` of the rows and that of the `right` ones.
    """

    pairs: pd.DataFrame
    levels: pd.DataFrame

    @classmethod
    def of(cls, rows: DataFrame) -> "Assessment":
        """Count rows of `text`, `truth`, `prediction`, `confidence`, `familiar`, `status` and `weight`."""
        weight, text = F.col("weight").cast("double"), F.substring("text", 1, EXAMPLE_LENGTH)
        shuffled = F.struct(F.xxhash64(text), text.alias("text"))
        ends = F.array_distinct(F.array(F.min(shuffled)["text"], F.max(shuffled)["text"]))
        with held(rows) as rows:
            pairs = rows.groupBy("truth", "prediction").agg(
                F.sum(weight).alias("weight"), ends.alias("examples")
            )
            levels = rows.groupBy("confidence", "familiar", (F.col("status") == "auto").alias("auto")).agg(
                F.sum(weight).alias("weight"),
                F.sum(weight * F.col("truth").eqNullSafe(F.col("prediction")).cast("int")).alias("right"),
            )
            counted = cls(pairs.limit(MOST_PAIRS).toPandas(), levels.toPandas())
        if len(counted.pairs) in (0, MOST_PAIRS):
            fault = "No row has a label." if counted.pairs.empty else "Nearly every row has its own label."
            raise InputError(fault, "Name the column of true labels with --label.")
        return counted

    def classes(self) -> pd.DataFrame:
        """`rows`, `predicted`, `precision`, `recall` and `f1` by label, the largest class first."""
        names, counts = self._confusion()
        columns = {
            "label": names,
            "rows": counts.actual,
            "predicted": counts.predicted,
            "precision": ratio(counts.right, counts.predicted),
            "recall": ratio(counts.right, counts.actual),
            "f1": f1_scores(counts),
        }
        return pd.DataFrame(columns).sort_values(["rows", "label"], ascending=[False, True])

    def confusions(self, most: int = 15) -> pd.DataFrame:
        wrong = self.pairs[self.pairs.prediction.notna() & (self.pairs.truth != self.pairs.prediction)]
        return wrong.sort_values(["weight", "truth", "prediction"], ascending=[False, True, True]).head(most)

    def calibration(self) -> pd.DataFrame:
        """In bins of equal width: the `weight`, mean `confidence` and `accuracy` of the scored rows."""
        scored = self.levels.dropna(subset="confidence")
        sums = scored.assign(claimed=scored.confidence * scored.weight)[["weight", "right", "claimed"]]
        sums = sums.groupby(np.minimum(scored.confidence * BINS // 1, BINS - 1)).sum()
        return sums.assign(confidence=sums.claimed / sums.weight, accuracy=sums.right / sums.weight)

    def coverage(self) -> pd.DataFrame:
        """For each threshold, the `share` of all rows that it would code, and their `precision`."""
        eligible = self.levels[self.levels.familiar.eq(True)]
        sums = eligible.groupby("confidence")[["weight", "right"]].sum().iloc[::-1].cumsum()
        return sums.assign(share=sums.weight / self.levels.weight.sum(), precision=sums.right / sums.weight)

    def figures(self) -> dict[str, Any]:
        _, counts = self._confusion()
        bins, auto, total = self.calibration(), self.levels[self.levels.auto], self.levels.weight.sum()
        scored = self.levels.dropna(subset="confidence")
        return {
            "accuracy": accuracy(counts),
            "macro_f1": macro_f1(counts),
            "calibration_error": float((bins.claimed - bins.right).abs().sum() / max(bins.weight.sum(), 1)),
            "auto_share": float(auto.weight.sum() / total),
            "auto_precision": float(auto.right.sum() / auto.weight.sum()) if len(auto) else None,
            "unfamiliar_share": float(scored.weight[scored.familiar.eq(False)].sum() / total),
        }

    def _confusion(self) -> tuple[pd.Index, Confusion]:
        numbers, names = pd.factorize(pd.concat([self.pairs.truth, self.pairs.prediction]))
        truth, prediction = np.split(numbers, 2)
        return names, confusion(truth, prediction, self.pairs.weight, len(names))
