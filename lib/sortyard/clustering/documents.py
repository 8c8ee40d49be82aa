"""The narrow table that clustering works on, and its sample."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.clustering.sample import KEY, Sample
from sortyard.runtime.columns import col
from sortyard.text.inputs import TEXT, TextInput
from sortyard.text.vectors import EMBEDDING

_READ_CHARACTERS = 3000
_CAPTION_CHARACTERS = 160


def documents(frame: DataFrame, inputs: list[str], **columns: str | None) -> DataFrame:
    """`TEXT`, its hash as `KEY`, and the given columns under fixed names. All but `id` become text."""
    carried = [
        (F.lit(None) if source is None else col(source)).cast("string").alias(name)
        for name, source in columns.items()
        if name != "id"
    ]
    key = [col(source).alias("id")] if (source := columns.get("id")) else []
    return TextInput(inputs=inputs).transform(frame).select(*key, *carried, TEXT, F.xxhash64(TEXT).alias(KEY))


def draw(vectors: DataFrame, k: int = 1, size: int | None = None) -> Sample:
    """Sample the documents with vectors: `id`, `subject`, a `caption` and the start of its `text`."""
    given = {
        name: F.col(name).cast("string") if name in vectors.columns else F.lit(None).cast("string")
        for name in ("id", "subject", "title")
    }
    caption = F.coalesce(F.nullif(F.trim(given.pop("title")), F.lit("")), F.col(TEXT))
    shortened = F.concat(F.substring(caption, 1, _CAPTION_CHARACTERS), F.lit("…"))
    rows = vectors.select(
        KEY,
        EMBEDDING,
        *(column.alias(name) for name, column in given.items()),
        F.when(F.length(caption) > _CAPTION_CHARACTERS, shortened).otherwise(caption).alias("caption"),
        F.substring(TEXT, 1, _READ_CHARACTERS).alias("text"),
    )
    return Sample.draw(rows, EMBEDDING, k, size)
