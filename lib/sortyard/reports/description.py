"""Put a table's description into words and charts."""

from pathlib import Path
from typing import Any

from sortyard.describing.counts import as_day
from sortyard.describing.shapes import Shapes
from sortyard.describing.words import Words
from sortyard.reports.page import write_report
from sortyard.settings.base import Settings

MOST_CHARTS, _MOST_CLASSES = 48, 150


def figure(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "n/a"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def column_rows(columns: list[dict[str, Any]], rows: int) -> list[dict[str, str]]:
    return [
        {
            "Column": column["name"],
            "Role": column["role"],
            "Missing": f"{column['missing']:,} ({column['missing'] / rows:.1%})"
            if column["missing"]
            else "0",
            "Distinct": f"{column['distinct']:,}",
            "Values": _values(column, rows),
        }
        for column in columns
    ]


def _values(column: dict[str, Any], rows: int) -> str:
    if "least" in column:
        return f"{figure(column['least'])} to {figure(column['greatest'])}, mean {figure(column['mean'])}"
    if column.get("longest"):
        return "{shortest:,} to {longest:,} characters, mean {mean_length:,.0f}".format(**column)
    commonest = list(column.get("commonest", {}).items())[:3]
    return column.get("reason") or ", ".join(
        f"{value[:30]} ({count / rows:.0%})" for value, count in commonest
    )


def write_description(
    settings: Settings, name: str, facts: dict[str, Any], words: Words, shapes: Shapes, notes: list[str]
) -> Path:
    roles = {column["name"]: column["role"] for column in facts["columns"]}
    return write_report(
        settings,
        "describe",
        "description.html",
        title=f"Description of {name}",
        facts=facts,
        notes=notes,
        columns=list(zip(facts["columns"], column_rows(facts["columns"], facts["rows"]), strict=True)),
        classes=list(facts["class_sizes"].items())[:_MOST_CLASSES],
        words=words,
        shapes=shapes,
        charted=shapes.numbers[:MOST_CHARTS],
        heat=shapes.mapped(),
        tick=lambda column, value: as_day(value) if roles[column] == "date" else figure(value),
    )
