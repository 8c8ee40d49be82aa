"""What `score` says when it is done."""

from collections.abc import Iterator, Mapping
from typing import Any

from pyspark.sql import DataFrame

from sortyard.errors import listing
from sortyard.reports.cell_notes import cell_notes
from sortyard.runtime.columns import free_name, renaming_notes
from sortyard.runtime.registry import Version
from sortyard.settings.score import ScoreSettings
from sortyard.summary import Summary


def summarise(
    settings: ScoreSettings,
    version: Version,
    given: DataFrame,
    scored: DataFrame,
    counts: Mapping[str, int],
    facts: Mapping[str, Any],
) -> Summary:
    """`counts` has `rows` and each status; `facts` may have a tally of the rules."""
    rows, taken = counts["rows"], given.columns
    shares = [f"{n:,} {name} ({n / rows:.1%})" for name, n in counts.items() if n and name != "rows"]
    added = [name.replace("sortyard_", "") for name in scored.columns[len(taken) :]]
    table = [
        {"Rule": rule["name"], "Rows matched": f"{rule['hits']:,}", "As the first rule": f"{rule['first']:,}"}
        for rule in facts.get("rules", ())
    ]
    return Summary(
        [f"Scored {rows:,} rows with {version} into {settings.output}.", f"{', '.join(shares)}."],
        {"model": version.name, "version": version.number, "output": settings.output, **counts, **facts},
        f"have a person check the rows whose {free_name('status', taken)} is `review`."
        if counts.get("review")
        else f"read {settings.output}.",
        [
            *renaming_notes([*added, *(["period"] if settings.period else [])], taken),
            *_rule_notes(facts),
            *cell_notes(facts),
        ],
        table,
    )


def _rule_notes(facts: Mapping[str, Any]) -> Iterator[str]:
    conflicts = sorted(facts.get("rule_conflicts", ()), key=lambda conflict: -conflict["rows"])
    for each in conflicts[:10]:
        yield f"Rules {each['rule']!r} and {each['over']!r} conflict on {each['rows']:,} rows; the first won."
    if len(conflicts) > 10:
        yield f"{len(conflicts) - 10:,} more pairs of rules conflict; --json lists them all."
    if unused := facts.get("rules_never_matched"):
        yield f"These rules never matched: {listing(unused)}."
