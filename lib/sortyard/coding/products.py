"""From a period's observations to its products: one id, one text."""

from collections.abc import Sequence
from functools import reduce
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from sortyard.coding.cells import as_moment, as_text
from sortyard.errors import InputError, listing
from sortyard.text.inputs import fingerprint, joined

KEY = ["hash", "product"]
"""Spark sorts by the first eight bytes of a key where it can, and ids often share theirs."""
_ESCAPES = {"%": "%25", "|": "%7C"}


def product_of(frame: DataFrame, ids: Sequence[str]) -> Column:
    """The ledger's name for a row's product: its id, or its ids with `|` between. Null if one is blank."""
    parts = [as_text(frame, name) for name in ids]
    if len(parts) == 1:
        return parts[0]
    for mark, escape in _ESCAPES.items():
        parts = [F.replace(part, F.lit(mark), F.lit(escape)) for part in parts]
    return reduce(lambda left, right: F.concat(left, F.lit("|"), right), parts)


def keyed(frame: DataFrame) -> DataFrame:
    """A frame with `product`, and so with all of `KEY`."""
    return frame if "hash" in frame.columns else frame.withColumn("hash", F.xxhash64("product"))


def id_values(product: str, ids: Sequence[str]) -> list[str]:
    """The ids that make up a product's name."""
    return [unquote(part) for part in product.split("|")] if len(ids) > 1 else [product]


def id_columns(ids: Sequence[str]) -> list[Column]:
    """`id_values` over the column `product`."""
    if len(ids) == 1:
        return [F.col("product").alias(ids[0])]
    parts = [F.split("product", r"\|")[at] for at in range(len(ids))]
    for mark, escape in reversed(_ESCAPES.items()):
        parts = [F.replace(part, F.lit(escape), F.lit(mark)) for part in parts]
    return [part.alias(name) for part, name in zip(parts, ids, strict=True)]


def sightings(
    frame: DataFrame, ids: Sequence[str], inputs: Sequence[str], latest_by: str | None, **more: Column
) -> DataFrame:
    """`product`, `text` (null if blank) and `more`, of the rows that count: all, or each product's latest."""
    text = joined(frame, inputs)
    text = F.when(F.trim(text) != "", text)
    columns = {"product": product_of(frame, ids), "text": text, **more}
    if latest_by is None:
        return frame.select(*(column.alias(name) for name, column in columns.items()))
    columns["moment"] = F.when(text.isNotNull(), as_moment(frame, latest_by))
    rows = frame.select(*(column.alias(name) for name, column in columns.items()))
    latest = F.col("moment").eqNullSafe(F.max("moment").over(Window.partitionBy("product")))
    return rows.withColumn("latest", latest).where("latest").drop("moment", "latest")


def products(seen: DataFrame, few: bool) -> DataFrame:
    """One row for each product, with the least value of each column. `mixed` marks several spellings.

    `few` rows stay in one task, and so start one Python worker.
    """
    least = [F.min(name).alias(name) for name in seen.columns if name != "product"]
    mixed = F.coalesce(F.min("text") != F.max("text"), F.lit(False))
    # Shuffling first spares the sort that a partial aggregate of strings would need.
    gathered = keyed(seen).coalesce(1) if few else keyed(seen).repartition(*KEY)
    return gathered.groupBy(*KEY).agg(*least, mixed.alias("mixed")).fillna({"text": ""})


def require_one_text(seen: DataFrame, mixed: DataFrame, latest_by: str | None) -> None:
    """Refuse products whose spellings, in `mixed`, differ by more than case, accents or spacing."""
    spellings = seen.join(mixed, "product", "left_semi").select("product", "text").dropna().distinct()
    folded = spellings.withColumn("words", fingerprint(F.col("text"))).groupBy("product")
    ends = [F.min_by("text", "words").alias("one"), F.max_by("text", "words").alias("other")]
    found = folded.agg(*ends).where("one != other").orderBy("product").limit(1000).collect()
    if found:
        tie = f" at their latest {latest_by!r}" if latest_by else ""
        remedy = (
            "Name a finer column with --latest-by" if latest_by else "Say which counts with --latest-by COL"
        )
        raise InputError(
            f"These ids have different texts{tie}: {listing((row.product for row in found), 20)}. "
            f"The first has {found[0].one[:80]!r} and {found[0].other[:80]!r}.",
            f"{remedy}, or add to --id a column that tells the products apart, such as the retailer.",
        )
