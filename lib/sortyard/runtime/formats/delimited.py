"""Read and write CSV and its kin. Every field is text, so `007` and `01.10` stay as they are."""

import csv
import io
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import and_, or_
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.runtime.columns import col
from sortyard.runtime.faults import refuse
from sortyard.runtime.files import Location
from sortyard.runtime.formats.layout import Layout, check_rows, find_layout
from sortyard.settings.base import Reading

ALWAYS_CHECKED_BYTES = 32 << 20
FORMULA = r"^(?![+-][\d.,]*$)\s*[=+\-@]"
SPARK_QUOTING = {"doubled": {"escape": '"'}, "backslash": {"escape": "\\"}, "none": {"quote": ""}}


def read_delimited(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Give one frame for each group of files that are laid out alike."""
    groups = defaultdict(list)
    for file in files:
        groups[find_layout(file, options)].append(file)
    for layout, group in groups.items():
        small = sum(file.size() for file in group) <= ALWAYS_CHECKED_BYTES
        doubtful = group if small or not layout.is_utf8 else _doubtful(group)
        line_breaks = [check_rows(file, layout) for file in doubtful]
        yield _parse(group, layout, by_file=any(line_breaks) or not layout.is_utf8)


def _doubtful(files: list[Location]) -> list[Location]:
    """The files with a line that is no whole row by itself, or is not UTF-8; the rest split by block."""
    line = F.col("value")
    odd_quotes = line.contains('"') & ((F.length(line) - F.length(F.replace(line, F.lit('"')))) % 2 == 1)
    undecodable = line.cast("binary") != F.encode(line, "UTF-8")
    lines = SparkSession.active().read.text([file.pattern for file in files])
    found = lines.where(odd_quotes | undecodable).select("_metadata.file_size").distinct()
    sizes = {row.file_size for row in found.collect()}
    return [file for file in files if file.size() in sizes]


def _parse(files: list[Location], layout: Layout, by_file: bool) -> DataFrame:
    fields = [f"c{number}" for number in range(len(layout.names))]
    encoding = "utf-8" if layout.is_utf8 else layout.encoding
    frame = (
        SparkSession.active()
        .read.options(**SPARK_QUOTING[layout.quoting], encoding=encoding, multiLine=by_file)
        .options(sep=layout.separator, header=len(layout.top) == 1, columnNameOfCorruptRecord="malformed")
        .options(ignoreLeadingWhiteSpace=layout.padded)
        .schema(", ".join(f"{name} string" for name in [*fields, "malformed"]))
        .csv([file.pattern for file in files])
    )
    first = F.regexp_replace(F.col("c0"), "^\ufeff", "") if by_file else F.col("c0")
    cells = [first if len(layout.top) != 1 else F.col("c0"), *map(F.col, fields[1:])]
    skipped = [row for row in layout.top if any(row)] if len(layout.top) > 1 else []
    if len(fields) > 1:  # in a file of one column, an empty field is a row with no text
        skipped.append(())
    no_data = reduce(or_, (_equals(cells, row) for row in skipped), F.lit(False))
    fault = F.concat(
        F.lit("A row of "),
        F.col("_metadata.file_name"),
        F.lit(f" does not have {len(fields)} fields; mend or remove it: "),
        F.substring("malformed", 1, 200),
    )
    is_data = F.when(no_data, False).when(F.col("malformed").isNull(), True).otherwise(refuse(fault))
    return frame.where(is_data).select(*map(Column.alias, cells, layout.names))


def _equals(cells: list[Column], row: tuple[str, ...]) -> Column:
    padded = [*row, *[""] * len(cells)]
    same = (F.trim(F.coalesce(cell, F.lit(""))) == padded[at].strip(" ") for at, cell in enumerate(cells))
    return reduce(and_, same)


def write_csv(frame: DataFrame, local: Path, scratch: Location) -> None:
    """Write one file. An apostrophe goes before text that a spreadsheet would run as a formula."""
    safe = [
        F.regexp_replace(col(name), FORMULA, "'$0") if kind == "string" else col(name)
        for name, kind in frame.dtypes
    ]
    frame.select(*(cell.alias(f"c{at}") for at, cell in enumerate(safe))).write.csv(
        scratch.uri, escape='"', ignoreLeadingWhiteSpace=False, ignoreTrailingWhiteSpace=False
    )
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(
        f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name for name in frame.columns
    )
    with local.open("wb") as whole:
        whole.write(header.getvalue().encode())
        for part in scratch.files():
            with part.open() as stream:
                shutil.copyfileobj(stream, whole)
