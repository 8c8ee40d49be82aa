"""The demo's monthly cycle: code one month into a ledger, review a little of it, and code the next."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import openpyxl

from sortyard.coding.made_up import catalogue
from sortyard.settings.audit import AuditSettings
from sortyard.settings.base import Settings
from sortyard.settings.review_export import ReviewExportSettings
from sortyard.settings.review_import import ReviewImportSettings
from sortyard.settings.score import ScoreSettings
from sortyard.summary import Summary
from sortyard.workflows import audit, review_export, review_import, score

PRODUCTS = 2000


def run(settings: Settings, folder: Path) -> Summary:
    """Needs the model `demo`. The catalogue's true codes stand in for the reviewer."""
    folder = folder / "monthly"
    shutil.rmtree(folder, ignore_errors=True)  # a ledger only grows, so each demo starts its own
    folder.mkdir(parents=True)
    common = settings.model_dump(include={"home", "seed", "staging"}) | {"ledger": folder / "ledger"}
    workbook = folder / "review.xlsx"
    first = _score(common, folder, month=1)
    review_export.run(ReviewExportSettings.gather(common | {"output": workbook, "size": 60, "audit": 100}))
    _fill(workbook, dict(catalogue(PRODUCTS, seed=settings.seed)[["id", "code"]].to_numpy()))
    reviewed = review_import.run(
        ReviewImportSettings.gather(common | {"input": workbook, "reviewer": "demo"})
    )
    second = _score(common, folder, month=2)
    audited = audit.run(AuditSettings.gather(common))
    lines = [
        f"First month: coded {first['new']:,} products into the ledger {folder / 'ledger'}.",
        f"Review, with the true codes standing in for a person: {reviewed['confirmed']} confirmed and "
        f"{reviewed['corrected']} corrected in {workbook}.",
        f"Second month: scored only {second['new']:,} new and {second['changed']:,} renamed products of "
        f"{second['rows']:,}; {second['decided_by'].get('person', 0)} keep the reviewer's code.",
        *audited.lines,
    ]
    steps = {"first_month": dict(first), "review": dict(reviewed), "second_month": dict(second)}
    return replace(audited, lines=lines, facts={**audited.facts, **steps})


def _score(common: dict[str, Any], folder: Path, month: int) -> Summary:
    period = f"2027-{month:02d}"
    catalogue(PRODUCTS, month, common["seed"]).drop(columns="code").to_csv(
        folder / f"{period}.csv", index=False
    )
    given = {"model": "demo", "input": folder / f"{period}.csv", "output": folder / "prices", "id": "shop,id"}
    return score.run(ScoreSettings.gather(common | given | {"period": period}))


def _fill(path: Path, truth: dict[str, str | None]) -> None:
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.worksheets[0].rows
    for cells in rows:
        row = {name.value: cell for name, cell in zip(header, cells, strict=True)}
        code = truth[str(row["id"].value)]
        row["confirm"].value, row["label"].value = (
            ("yes", None) if code == row["prediction"].value else (None, code)
        )
    workbook.save(path)
