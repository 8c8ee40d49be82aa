"""Read Parquet."""

import re
from collections.abc import Iterator

from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from sortyard.runtime.columns import col, quoted
from sortyard.runtime.files import Location
from sortyard.runtime.session import configured, jvm
from sortyard.settings.base import Reading

# A folder named `code=01.10` gives the text 01.10.
FOLDER_TYPES = "spark.sql.sources.partitionColumnTypeInference.enabled"


def read_parquet(places: list[Location], options: Reading) -> Iterator[DataFrame]:
    """pandas writes times in nanoseconds, which Spark reads only as numbers; they become times again."""
    SparkSession.active().conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
    for place in places:
        with configured(FOLDER_TYPES, "false"):
            frame = folder_reader(place).parquet(place.pattern, mergeSchema=True)
        times = _in_nanoseconds(next(place.files()))
        yield frame.select(*(times.get(name, col(name)) for name in frame.columns)) if times else frame


def folder_reader(place: Location) -> DataFrameReader:
    """Spark looks into subfolders only if they are named `column=value`, unless it is told to."""
    depth = place.uri.count("/")
    folders = (folder for file in place.files() for folder in file.uri.split("/")[depth + 1 : -1])
    return SparkSession.active().read.option("recursiveFileLookup", any("=" not in each for each in folders))


def _in_nanoseconds(file: Location) -> dict[str, Column]:
    footer = jvm().org.apache.parquet.hadoop.ParquetFileReader.readFooter(file.system.getConf(), file.path)
    schema = footer.getFileMetaData().getSchema().toString()
    times = {}
    for name, in_utc in re.findall(r"(?m)^  \w+ int64 (.*) \(TIMESTAMP\(NANOS,(\w+)\)\)", schema):
        epoch = "timestamp_micros(0)" if in_utc == "true" else "timestamp_ntz'1970-01-01'"
        since = f"interval '0.000001' second * ({quoted(name)} div 1000)"
        times[name] = F.expr(f"{epoch} + {since}").alias(name)
    return times
