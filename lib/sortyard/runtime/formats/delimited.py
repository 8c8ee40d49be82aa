"""Read and write CSV and its kin. Every field is text, so `007` and `01.10` stay as they are."""

import csv
import io
import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import or_
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.runtime.columns import col, constant, quoted
from sortyard.runtime.faults import refuse
from sortyard.runtime.files import Location
from sortyard.runtime.formats.layout import Layout, find_layout
from sortyard.runtime.formats.left_out import FORMULA
from sortyard.runtime.formats.margins import is_total
from sortyard.runtime.formats.rows import Checked, check_rows, last_row
from sortyard.settings.base import Reading

ALWAYS_CHECKED_BYTES = 32 << 20
SPARK_QUOTING = {"doubled": {"escape": '"'}, "backslash": {"escape": "\\"}, "none": {"quote": ""}}


def read_delimited(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Give one frame for each group of files that are laid out alike."""
    layouts = {file: find_layout(file, options) for file in files}
    small = sum(file.size() for file in files) <= ALWAYS_CHECKED_BYTES
    plain = [] if small or options.rejects else [file for file in files if layouts[file].is_utf8]
    whole = set(plain) - set(_doubtful(plain)) if plain else set()
    groups = defaultdict(list)
    for file, layout in layouts.items():
        found = Checked(file, layout, False, last_row(file, layout)) if file in whole else None
        found = found or check_rows(file, layout, options)
        totals = tuple(found.last) if is_total(found.last, layout.sample, file.name) else None
        groups[found.layout, totals, found.line_breaks or not found.layout.is_utf8].append(found.file)
    for (layout, totals, by_file), group in groups.items():
        yield _parse(group, layout, totals, by_file)


def _doubtful(files: list[Location]) -> list[Location]:
    """The files with a line that is no whole row by itself, or is not UTF-8; the rest split by block."""
    line = F.col("value")
    odd_quotes = line.contains('"') & ((F.length(line) - F.length(F.replace(line, F.lit('"')))) % 2 == 1)
    undecodable = line.cast("binary") != F.encode(line, "UTF-8")
    lines = SparkSession.active().read.text([file.pattern for file in files])
    found = lines.where(odd_quotes | undecodable).select("_metadata.file_size").distinct()
    sizes = {row.file_size for row in found.collect()}
    return [file for file in files if file.size() in sizes]


def _parse(files: list[Location], layout: Layout, totals: tuple[str, ...] | None, by_file: bool) -> DataFrame:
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
    if by_file and len(layout.top) != 1:
        frame = frame.selectExpr(
            "regexp_replace(c0, '^\ufeff', '') c0", *fields[1:], "malformed", "_metadata"
        )
    skipped = [row for row in layout.top if any(row)] if len(layout.top) > 1 else []
    skipped += [totals] if totals else []
    if len(fields) > 1:  # in a file of one column, an empty field is a row with no text
        skipped.append(())
    fits = F.expr(" and ".join(["malformed is null", *(f"nvl(trim(c{at}), '') = ''" for at in layout.blank)]))
    fault = F.concat(
        F.lit("A row of "),
        F.col("_metadata.file_name"),
        F.lit(f" does not fit its {len(fields) - len(layout.blank)} columns; mend it or use --rejects: "),
        F.expr(f"left(nvl(malformed, concat_ws(',', {', '.join(fields[:20])})), 200)"),
    )
    is_data = F.when(_is_among(fields, skipped), False).when(fits, True).otherwise(refuse(fault))
    kept = [at for at in range(len(fields)) if at not in layout.blank]
    return frame.where(is_data).selectExpr(*(f"c{at} as {quoted(layout.names[at])}" for at in kept))


def _is_among(fields: list[str], rows: list[tuple[str, ...]]) -> Column:
    """The first field settles it for most rows. Past the tenth, fields are joined, to keep the plan small."""
    heads = [[cell.strip(" ") for cell in (*row, *[""] * 10)[: len(fields[:10])]] for row in rows]
    cells = [f"nvl(trim({name}), '')" for name in fields[:10]]
    same = (F.expr(f"array({', '.join(cells)})") == constant(head) for head in heads)
    rest = F.expr(f"replace(concat_ws({', '.join([repr(''), *fields[10:]])}), ' ')")
    return (
        F.expr(cells[0]).isin([head[0] for head in heads])
        & reduce(or_, same, F.lit(False))
        & rest.isin(["".join(row[10:]).replace(" ", "") for row in rows])
    )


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
