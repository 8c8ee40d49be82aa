"""What `train` and `evaluate` both do with a classifier's assessment: report it, log it and say it."""

from typing import Any

from sortyard.learners.decision import Decision
from sortyard.metrics.assessment import Assessment
from sortyard.reports.classifier import classifier_content
from sortyard.reports.page import write_report
from sortyard.runtime.tracking import Run
from sortyard.settings.base import Settings


def publish(
    record: Run, settings: Settings, command: str, assessment: Assessment, decision: Decision, **words: Any
) -> tuple[list[str], dict[str, Any]]:
    """Give the summary's lines and facts. `words` are the report's `title`, `basis` and `notes`."""
    content = classifier_content(assessment, decision.precision)
    report, figures = (
        write_report(settings, command, "classifier.html", **content, **words),
        content["figures"],
    )
    record.log_metrics(figures)
    record.log_json("classes", {"classes": content["classes"]})
    record.log_file(report)
    coded = (
        f"{figures['auto_share']:.1%} of rows are auto, and {figures['auto_precision']:.1%} of those are right"
        if figures["auto_share"]
        else "No row is auto"
    )
    lines = [
        words["basis"],
        f"Accuracy {figures['accuracy']:.1%}, macro F1 {figures['macro_f1']:.3f}.",
        f"{coded} (promised: {decision.precision:.1%}).",
        f"Report: {report}",
    ]
    return lines, {**figures, "report": str(report), "run_id": record.id}
