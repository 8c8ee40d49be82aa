"""What `train` and `evaluate` both do with a model's measures: report it, log it and say it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from sortyard.coding.taxonomy import Taxonomy
from sortyard.errors import InputError, listing
from sortyard.learners.decision import Decision
from sortyard.metrics.assessment import Assessment
from sortyard.metrics.quantities import plain
from sortyard.reports.classifier import classifier_content
from sortyard.reports.figures import HEADINGS, figure
from sortyard.reports.page import write_report
from sortyard.reports.plots import epoch_plots, residual_plots
from sortyard.runtime.reading import read_side_table
from sortyard.runtime.tracking import Run
from sortyard.settings.base import Settings, Source


def read_taxonomy(settings: Settings, source: Source | None) -> Taxonomy | None:
    if source is None:
        return None
    table = read_side_table(settings, source)
    return Taxonomy.of(table.frame, table.name)


def check_codes(taxonomy: Taxonomy, labels: Iterable[str]) -> None:
    if unknown := taxonomy.unknown(labels):
        raise InputError(
            f"These labels are not in the taxonomy: {listing(unknown)}.",
            "Mend them, or give the edition that they belong to.",
        )


def publish(
    record: Run,
    settings: Settings,
    command: str,
    assessment: Assessment,
    decision: Decision,
    taxonomy: Taxonomy,
    **words: Any,
) -> tuple[list[str], dict[str, Any]]:
    """Give the summary's lines and facts. `words` are the report's `title`, `basis` and `notes`."""
    content = classifier_content(assessment, decision.precision, taxonomy) | words
    content["plots"] = epoch_plots(words.get("epochs", ()))
    report = write_report(settings, command, "classifier.html", **content)
    levels = dict(enumerate(content["levels"], 1))
    figures = content["figures"] | {f"accuracy_level_{level}": share for level, share in levels.items()}
    record.log_metrics(figures)
    record.log_json("classes", {"classes": content["classes"]})
    record.log_file(report)
    coded = "{auto_share:.1%} of rows are auto, and {auto_precision:.1%} of those are right"
    by_level = ", ".join(f"{share:.1%}" for share in levels.values())
    lines = [
        words["basis"],
        f"Accuracy {figures['accuracy']:.1%}, macro F1 {figures['macro_f1']:.3f}.",
        *([f"Accuracy by level of the taxonomy, from the top: {by_level}."] if levels else []),
        f"{coded.format(**figures) if figures['auto_share'] else 'No row is auto'} "
        f"(promised: {decision.precision:.1%}).",
        f"Report: {report}",
    ]
    return lines, {**figures, "report": str(report), "run_id": record.id}


def publish_regression(
    record: Run, settings: Settings, command: str, measures: dict[str, Any], rows: pd.DataFrame, **words: Any
) -> tuple[list[str], dict[str, Any]]:
    """Like `publish`. `rows` has `truth` and `prediction`, in random order."""
    figures = plain(measures)
    shown = {HEADINGS[name]: figure(name, value) for name, value in figures.items()}
    plots = residual_plots(rows.truth, rows.prediction)
    report = write_report(settings, command, "regressor.html", figures=shown, plots=plots, **words)
    record.log_metrics(figures)
    record.log_file(report)
    lines = [words["basis"], f"{', '.join(map(' '.join, shown.items()))}.", f"Report: {report}"]
    return lines, {**figures, "report": str(report), "run_id": record.id}
