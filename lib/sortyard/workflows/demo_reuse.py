"""The demo's third part: made-up essays, of which one borrows from two others."""

from dataclasses import replace
from pathlib import Path

from sortyard.reuse.made_up import essays
from sortyard.settings.base import Settings
from sortyard.settings.reuse import ReuseSettings
from sortyard.summary import Summary
from sortyard.workflows import reuse

ESSAYS = 30


def run(settings: Settings, folder: Path) -> Summary:
    essays(ESSAYS).to_parquet(folder / "essays.parquet", index=False)
    given = {"input": folder / "essays.parquet", "output": folder / "reused", "text": "text", "id": "id"}
    summary = reuse.run(
        ReuseSettings.gather(settings.model_dump(include={"home", "seed", "staging"}) | given)
    )
    story = f"Compared {ESSAYS} made-up essays under one licence; the last borrows two paragraphs."
    return replace(summary, lines=[story, *summary.lines, f"Report: {summary['report']}"])
