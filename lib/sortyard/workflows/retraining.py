"""What `train --ledger` learns from: the first training set, and what people have decided since."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import fitting_type
from sortyard.coding.ledger import Ledger
from sortyard.errors import SettingsError, listing
from sortyard.runtime.columns import col, find_columns
from sortyard.settings.train import TrainSettings
from sortyard.text.inputs import as_inputs, fingerprint, joined


def with_decisions(
    frame: DataFrame, inputs: list[str], settings: TrainSettings, ledger: Ledger
) -> tuple[DataFrame, int, list[str]]:
    """Give the rows, the number of decisions among them, and notes. A decision replaces an older label."""
    if len(inputs) != len(ledger.book.inputs):
        raise SettingsError(
            f"{ledger.name} keeps the text of {listing(ledger.book.inputs)}, not of {listing(inputs)}.",
            "Name the same columns with --text.",
        )
    (label,) = find_columns(frame, [settings.label])
    frame, notes = ledger.move_labels(frame, label, settings.edition)
    kind = fitting_type(dict(frame.dtypes)[label], set(ledger.book.codes))
    decided = ledger.human_decisions()
    first = frame.select(joined(frame, inputs).alias("text"), col(label).cast("string").alias("label"))
    keys = decided.select(fingerprint(F.col("text")).alias("key"))
    kept = first.withColumn("key", fingerprint(F.col("text"))).join(keys, "key", "left_anti").drop("key")
    rows = kept.unionByName(decided).select("text", F.col("label").cast(kind).alias("_sortyard_label"))
    return as_inputs(rows, inputs).withColumnRenamed("_sortyard_label", label), decided.count(), notes
