"""The one table reader."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkContext
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.errors import InputError, listing
from sortyard.runtime.columns import col, quoted
from sortyard.runtime.delta import DeltaTable
from sortyard.runtime.files import Location
from sortyard.runtime.formats.arff import read_arff
from sortyard.runtime.formats.columnar import read_parquet
from sortyard.runtime.formats.delimited import read_delimited
from sortyard.runtime.formats.in_memory import as_frame
from sortyard.runtime.formats.json_lines import read_json
from sortyard.runtime.formats.left_out import rejecting
from sortyard.runtime.formats.workbook import read_workbooks
from sortyard.runtime.launching import submitted
from sortyard.runtime.session import adopt, configured, session
from sortyard.settings.base import Reading, Settings, Source


class Format(NamedTuple):
    """A reader is given each file, or with `by_folder` the folder or glob itself."""

    suffixes: tuple[str, ...]
    read: Callable[[list[Location], Reading], Iterable[DataFrame]]
    typed: bool = True
    by_folder: bool = False


FORMATS = (
    Format((".csv", ".tsv"), read_delimited, typed=False),  # and any suffix that is not listed
    Format((".xlsx", ".xlsm"), read_workbooks, typed=False),
    Format((".parquet", ".pq"), read_parquet, by_folder=True),
    Format((".jsonl", ".ndjson", ".json"), read_json, by_folder=True),
    Format((".arff",), read_arff),
)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}


@dataclass(frozen=True)
class Table:
    """A user's rows, and where they came from."""

    frame: DataFrame
    name: str
    location: Location | None = None
    delta: DeltaTable | None = None
    row_bytes: float = 0
    """The rough size of a row, judged by the first few."""
    typed: bool = True
    """False where every column is text only because the format has no types."""


def read_table(options: Reading, source: Source = None, period: str | None = None) -> Table:
    """Open `options.input`, or another source, and refuse it if it has no rows.

    With `period`, a table that Sortyard keeps by period gives that period's rows, without the column.
    """
    source = options.input if source is None else source
    if isinstance(source, str):
        _check_before_spark(source)
    spark = session(options.home)
    if isinstance(source, str):
        table = _open(spark, source, options)
    else:
        table = Table(_given(spark, source), "the DataFrame")
    if period and table.delta and (column := table.delta.period_column):
        rows = table.frame.where(col(column) == period).drop(column)
        table = replace(table, frame=rows, name=f"period {period} of {source}")
    with configured("spark.sql.parquet.columnarReaderBatchSize", "64"):  # 4,096 theses would fill the memory
        sizes = table.frame.select(_row_bytes(table.frame)).take(200)
    if not sizes:
        raise InputError(f"There are no rows in {table.name}.", "Give a table with at least one.")
    return replace(table, row_bytes=sum(row[0] for row in sizes) / len(sizes))


def read_side_table(settings: Settings, source: Source) -> Table:
    """Open a taxonomy, a mapping or the like, which the flags for reading `--input` do not apply to."""
    try:
        return read_table(Reading(input=source, home=settings.home, staging=settings.staging))
    except InputError as error:
        if not (named := re.search(r" (--(?:sheet|columns|encoding|rejects))\b", str(error))):
            raise
        remedy = f"But {named[1]} is for --input alone: save this file as CSV in UTF-8, with a header."
        raise InputError(str(error), remedy) from None


def _row_bytes(frame: DataFrame) -> Column:
    texts = [f"nvl(octet_length({quoted(name)}), 0)" for name, kind in frame.dtypes if kind == "string"]
    others = sum(8 if re.fullmatch(r"[\w(),]+", kind) else 1000 for _, kind in frame.dtypes)
    return F.expr(f"aggregate(array({', '.join(['0', *texts])}), {others}L, (sum, size) -> sum + size)")


def _given(spark: SparkSession, source: Any) -> DataFrame:
    """A caller's Spark or pandas frame. A column of nothing but nulls becomes text, which can be stored."""
    if isinstance(source, DataFrame):
        frame = adopt(spark, source)
    else:
        frame = spark.range(0) if source.empty else as_frame(source)
    if twice := [name for name, times in Counter(map(str.lower, frame.columns)).items() if times > 1]:
        raise InputError(f"Two columns are named {listing(twice)}.", "Rename one.")
    blank = [name for name, kind in frame.dtypes if kind == "void"]
    return frame.withColumns({name: col(name).cast("string") for name in blank}) if blank else frame


def _open(spark: SparkSession, source: str, options: Reading) -> Table:
    location = Location(source)
    if not location.exists() and re.fullmatch(r"\w+(\.\w+){0,2}", source) and _in_catalog(spark, source):
        details = {row.col_name: row.data_type for row in spark.sql(f"DESCRIBE EXTENDED {source}").collect()}
        if details.get("Provider") != "delta":
            return Table(spark.table(source), source)
        location = Location(details["Location"])
    if delta := DeltaTable.at(location):
        frame = delta.read()
        untyped = delta.kind == "ingest" and all(kind == "string" for _, kind in frame.dtypes)
        return Table(frame, source, location, delta, typed=not untyped)
    files = list(location.files())
    if not files:
        raise _missing(source)
    if files[0].name.startswith(("_", ".")):
        raise InputError(f"Spark passes over {source}, as its name starts with _ or a dot.", "Rename it.")
    formats = {_format_of(file) for file in files}
    if len(formats) > 1:
        raise InputError(f"{source} mixes file formats.", "Choose one with a glob, such as 'folder/*.csv'.")
    kind = formats.pop()
    if kind.read is not read_parquet:
        # A row's check names every column, and Spark would restate it for each subset of their new names.
        spark.conf.set("spark.sql.constraintPropagation.enabled", "false")
    with rejecting(options, location):
        frames = list(kind.read([location] if kind.by_folder else files, options))
    spellings = [{name.lower() for name in frame.columns} for frame in frames]
    if odd := set.union(*spellings) - set.intersection(*spellings):
        raise InputError(f"Only some files in {source} have {listing(sorted(odd))}.", "Read them apart.")
    return Table(reduce(DataFrame.unionByName, frames), source, location, typed=kind.typed)


def _in_catalog(spark: SparkSession, name: str) -> bool:
    with suppress(AnalysisException):  # which is what a name that no table could have raises
        return not name.lower().endswith(tuple(_BY_SUFFIX)) and spark.catalog.tableExists(name)
    return False


def _format_of(file: Location) -> Format:
    suffix = Path(re.sub(r"\.(gz|bz2)$", "", file.name.lower())).suffix
    if suffix in (".xls", ".ods", ".zip"):
        raise InputError(f"Sortyard does not read {suffix} files.", "Save the table as xlsx or CSV.")
    return _BY_SUFFIX.get(suffix, FORMATS[0])


def _check_before_spark(source: str) -> None:
    """On a laptop there is no catalog or other file system, so a missing file is known at once."""
    configured = any(name in os.environ for name in ("SPARK_CONF_DIR", "HADOOP_CONF_DIR", "SPARK_HOME"))
    if configured or submitted() or SparkContext._active_spark_context or re.search(r":/|\{", source):
        return
    if not Path(source).exists() and not glob.glob(source):  # noqa: PTH207
        raise _missing(source)


def _missing(source: str) -> InputError:
    return InputError(f"There is no file or table at {source}.", "Check the path.")
