"""Read and write CSV and its kin. Every field is text, so `007` and `01.10` stay as they are."""

import csv
import io
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.runtime.columns import col, quoted
from sortyard.runtime.faults import refuse
from sortyard.runtime.files import Location
from sortyard.runtime.formats.layout import Layout, find_layout
from sortyard.runtime.formats.left_out import FORMULA
from sortyard.runtime.formats.margins import is_total
from sortyard.runtime.formats.rows import Checked, check_rows, last_row
from sortyard.runtime.session import configured
from sortyard.settings.base import Reading

Cells = tuple[str, ...]
Margins = dict[Location, list[Cells]]  # each file's titles and totals
ALWAYS_CHECKED_BYTES = 32 << 20
LISTING_TASKS = "spark.sql.sources.parallelPartitionDiscovery.parallelism"
SPARK_QUOTING = {"doubled": {"escape": '"'}, "backslash": {"escape": "\\"}, "none": {"quote": ""}}


def read_delimited(files: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Give one frame for each group of files that are laid out alike, whatever their titles and totals."""
    layouts: dict[Location, Layout] = {}
    for file in files:
        layouts[file] = find_layout(file, options, next(reversed(layouts.values()), None))
    small = sum(file.size() for file in files) <= ALWAYS_CHECKED_BYTES
    plain = [] if small or options.rejects else [file for file in files if layouts[file].is_utf8]
    whole = set(plain) - set(_doubtful(plain)) if plain else set()
    groups = defaultdict[tuple[Layout, bool, bool], Margins](dict)
    for file, layout in layouts.items():
        found = Checked(file, layout, False, last_row(file, layout)) if file in whole else None
        found = found or check_rows(file, layout, options)
        has_header = len(layout.top) == 1  # Spark passes over one row; more are known by their cells
        alike = replace(found.layout, top=()), has_header, found.line_breaks or not found.layout.is_utf8
        margins = groups[alike][found.file] = [] if has_header else list(filter(any, layout.top))
        if is_total(found.last, layout.sample, file.name):
            margins.append(tuple(found.last))
    for alike, group in groups.items():
        with _few_listing_tasks():
            frame = _parse(group, *alike)
        yield frame


def _few_listing_tasks() -> AbstractContextManager[None]:
    """Spark would start a task for each file, only to ask its size."""
    return configured(LISTING_TASKS, str(SparkSession.active().sparkContext.defaultParallelism))


def _doubtful(files: list[Location]) -> list[Location]:
    """The files with a line that is no whole row by itself, or is not UTF-8; the rest split by block."""
    line = F.col("value")
    odd_quotes = line.contains('"') & ((F.length(line) - F.length(F.replace(line, F.lit('"')))) % 2 == 1)
    undecodable = line.cast("binary") != F.encode(line, "UTF-8")
    with _few_listing_tasks():
        lines = SparkSession.active().read.text([file.pattern for file in files])
    found = lines.where(odd_quotes | undecodable).select("_metadata.file_size").distinct()
    sizes = {row.file_size for row in found.collect()}
    return [file for file in files if file.size() in sizes]


def _parse(files: Margins, layout: Layout, has_header: bool, by_file: bool) -> DataFrame:
    fields = [f"c{number}" for number in range(len(layout.names))]
    encoding = "utf-8" if layout.is_utf8 else layout.encoding
    frame = (
        SparkSession.active()
        .read.options(**SPARK_QUOTING[layout.quoting], encoding=encoding, multiLine=by_file)
        .options(sep=layout.separator, header=has_header, columnNameOfCorruptRecord="malformed")
        .options(ignoreLeadingWhiteSpace=layout.padded)
        .schema(", ".join(f"{name} string" for name in [*fields, "malformed"]))
        .csv([file.pattern for file in files])
    )
    if by_file and not has_header:
        frame = frame.selectExpr(
            "regexp_replace(c0, '^\ufeff', '') c0", *fields[1:], "malformed", "_metadata"
        )
    fits = F.expr(" and ".join(["malformed is null", *(f"nvl(trim(c{at}), '') = ''" for at in layout.blank)]))
    fault = F.concat(
        F.lit("A row of "),
        F.col("_metadata.file_name"),
        F.lit(f" does not fit its {len(fields) - len(layout.blank)} columns; mend it or use --rejects: "),
        F.expr(f"left(nvl(malformed, concat_ws(',', {', '.join(fields[:20])})), 200)"),
    )
    is_data = F.when(_is_margin(fields, files), False).when(fits, True).otherwise(refuse(fault))
    kept = [at for at in range(len(fields)) if at not in layout.blank]
    return frame.where(is_data).selectExpr(*(f"c{at} as {quoted(layout.names[at])}" for at in kept))


def _is_margin(fields: list[str], files: Margins) -> Column:
    """Whether a row is empty, or a title or total of its own file. The first field settles it for most rows.

    Past the tenth, fields are joined, to keep the plan small.
    """

    def spelled(row: Cells) -> str:
        head = [cell.strip(" ") for cell in (*row, *[""] * 10)[: len(fields[:10])]]
        return "\x1f".join([*head, "".join(row[10:]).replace(" ", "")])

    cells = [f"nvl(trim({name}), '')" for name in fields[:10]]
    rest = f"replace(concat_ws({', '.join([repr(''), *fields[10:]])}), ' ')"
    whole = F.expr(f"concat_ws(chr(31), {', '.join(cells)}, {rest})")
    firsts = {"", *(row[0].strip(" ") for rows in files.values() for row in rows)}
    margins = [f"{file.url}\x1f{spelled(row)}" for file, rows in files.items() for row in rows]
    is_empty = (whole == spelled(())) & F.lit(len(fields) > 1)  # in one column, it is a row with no text
    is_listed = F.concat_ws("\x1f", "_metadata.file_path", whole).isin(margins)
    return F.expr(cells[0]).isin(sorted(firsts)) & (is_empty | is_listed)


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
