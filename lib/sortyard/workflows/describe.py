"""Describe a table before anything is learned from it."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from sortyard.describing.counts import class_counts, column_facts
from sortyard.describing.plan import Plan
from sortyard.describing.shapes import MOST_MEASURED, Shapes
from sortyard.describing.words import frequent_words
from sortyard.errors import listing
from sortyard.reports.description import column_rows, write_description
from sortyard.runtime.frames import held
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.tracking import recorded
from sortyard.settings.base import flag
from sortyard.settings.describe import DescribeSettings
from sortyard.summary import Summary

_SHOWN = 40
_PASSED_ON = ("input", "sheet", "columns", "encoding", "label", "text", "categories", "drop", "task")


def run(settings: DescribeSettings) -> Summary:
    source = read_table(settings, period=settings.period)
    with step(f"Describing {source.name}"):
        plan = Plan.of(source, settings)
        with held(plan.rows(source.frame)) as rows:
            count, columns = rows.count(), column_facts(rows, plan)
            sizes, classes = class_counts(rows) if plan.named("class") else ({}, {})
            words = frequent_words(rows, plan, list(sizes))
            shapes = Shapes.of(rows, plan, list(sizes), settings.seed)
        unreadable = plan.measured.unreadable_numbers(source.frame) if plan.measured.numbers else {}
    spreads = {s.name: {"median": s.before.median, "outlier_share": s.outlier_share} for s in shapes.numbers}
    facts = {
        "rows": count,
        "columns": [c | (spreads.get(c["name"], {}) if c["role"] == "number" else {}) for c in columns],
        "missing_cells": sum(column["missing"] for column in columns),
        "label": plan.label,
        **classes,
        "class_sizes": sizes,
        "languages": words.languages,
        "words": words.overall,
        "words_by_class": words.by_class,
        "correlations": shapes.strongest_pairs(),
        "sampled": shapes.sampled,
    }
    notes = list(_notes(facts, plan, unreadable))
    with recorded("describe", settings, source) as record:
        name = source.location.name if source.location else source.name
        report = write_description(settings, name, facts, words, shapes, notes)
        record.log_metrics({**facts, "columns": len(columns)})
        record.log_json("description", facts)
        record.log_file(report)
    return Summary(
        [*_lines(facts, plan), f"Report: {report}"],
        {**facts, "report": str(report), "run_id": record.id},
        _next_step(settings),
        notes,
        column_rows(columns[:_SHOWN], count),
    )


def _lines(facts: dict[str, Any], plan: Plan) -> Iterator[str]:
    roles = ", ".join(f"{count:,} {role}" for role, count in Counter(plan.roles.values()).most_common())
    yield f"{facts['rows']:,} rows and {len(plan.roles):,} columns, by role: {roles}."
    if largest := list(facts["class_sizes"].items())[:5]:
        shares = ", ".join(f"{name} {size / facts['labelled']:.1%}" for name, size in largest)
        yield f"{facts['classes']:,} classes: {shares}{', ...' * (facts['classes'] > len(largest))}"
    if facts["words"]:
        yield f"Frequent words: {', '.join(facts['words'])}"
    for pair in facts["correlations"][:1]:
        yield f"Strongest correlation: {' and '.join(pair['columns'])}, {pair['r']:.2f}"
    if len(plan.roles) > _SHOWN:
        yield f"The first {_SHOWN} columns are below, and all are in the report."


def _notes(facts: dict[str, Any], plan: Plan, unreadable: dict[str, int]) -> Iterator[str]:
    if unlabelled := facts["rows"] - facts.get("labelled", facts["rows"]):
        yield f"{unlabelled:,} row(s) have no label."
    if facts.get("small_classes"):
        yield f"{facts['small_classes']:,} class(es) have fewer than 5 rows."
    if unreadable:
        cells = sum(unreadable.values())
        yield f"{cells:,} cell(s) of {listing(unreadable, 5)} hold no number, and count as missing."
    if len(plan.measured.inputs) > MOST_MEASURED:
        yield f"Outliers and correlations are for the first {MOST_MEASURED} columns of numbers."


def _next_step(settings: DescribeSettings) -> str:
    given = settings.model_dump(include=set(_PASSED_ON), exclude_defaults=True)
    spelled = {name: ",".join(value) if isinstance(value, list) else value for name, value in given.items()}
    flags = [f"{flag(name)} {shlex.quote(v) if isinstance(v, str) else 'SRC'}" for name, v in spelled.items()]
    return " ".join(["sortyard compare", *flags, *([] if settings.label else ["--label COL"])])
