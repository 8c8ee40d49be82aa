"""What happens around every workflow."""

from dataclasses import replace
from importlib import import_module

from sortyard.errors import OutputError
from sortyard.reports.page import write_report
from sortyard.runtime.faults import explained
from sortyard.runtime.formats.left_out import LeftOut, accounting
from sortyard.settings.base import Settings
from sortyard.summary import Summary


def execute(command: str, settings: Settings) -> Summary:
    """Run a command's workflow. One that has no report of its own gives `--report` its summary."""
    workflow = import_module(f"sortyard.workflows.{command.replace(' ', '_')}")
    try:
        with explained(), accounting() as left_out:
            summary: Summary = workflow.run(settings)
        summary = _with_left_out(summary, left_out, getattr(settings, "rejects", None))
        if settings.report and "report" not in summary:
            path = write_report(
                settings, command, "summary.html", title=f"sortyard {command}", summary=summary
            )
            summary = replace(summary, facts={**summary.facts, "report": str(path)})
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise OutputError(f"Cannot use {error.filename}: {error.strerror}.", "Check the path.") from None
    return summary


def _with_left_out(summary: Summary, left_out: LeftOut, rejects: str | None) -> Summary:
    notes = [f"Set aside {left_out.rejected:,} malformed row(s) in {rejects}."] if left_out.rejected else []
    facts = {**summary.facts, "rejected": left_out.rejected} if rejects else summary.facts
    return replace(summary, facts=facts, notes=[*notes, *left_out.notes[:20], *summary.notes])
