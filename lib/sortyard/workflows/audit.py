"""Report the audit samples' precision and each period's drift."""

from typing import Any

from sortyard.coding import drift
from sortyard.coding.audit import LEVEL, judge
from sortyard.coding.ledger import Ledger
from sortyard.reports.page import percent, write_report
from sortyard.runtime.progress import step
from sortyard.runtime.tracking import recorded
from sortyard.settings.audit import AuditSettings
from sortyard.summary import Summary

MOST_DRAWN = 250_000
_FIGURES = ("precision", "low", "high", "checked", "drawn")


def run(settings: AuditSettings) -> Summary:
    ledger = Ledger.open(settings.ledger, settings.home)
    with step("Reading the ledger"):
        records = [{**record, "book": None} for record in ledger.journal.records()][::-1]
        audits, periods = _audits(ledger, records), drift.periods(records)
    # A sample that nobody took up may share a few products with one that was done.
    taken_up = [each for each in audits if 2 * each["checked"] >= each["drawn"]]
    headline = taken_up[-1] if taken_up else max(audits, key=lambda each: each["checked"], default=None)
    figures = {name: headline and headline[name] for name in _FIGURES}
    notes = list(_notes(headline))
    with recorded("audit", settings, ledger_entry=ledger.entry) as record:
        content = {"audits": audits, "headline": headline, "periods": periods, "notes": notes, "level": LEVEL}
        title = f"Audit and drift of {ledger.journal.location.name}"
        report = write_report(
            settings, "audit", "audit.html", title=title, titled=ledger.book.titled, **content
        )
        facts = {"audits": [{**each, "errors": len(each["errors"])} for each in audits], "periods": periods}
        record.log_metrics({**periods[-1], **figures})
        record.log_json("audit", facts)
        record.log_file(report)
    lines = [_verdict(headline), f"Report: {report}"]
    return Summary(
        lines,
        {**figures, **facts, "report": str(report), "run_id": record.id},
        f"sortyard train --ledger {settings.ledger} ..., to learn from the reviewed products."
        if headline
        else f"sortyard review export --ledger {settings.ledger} --output review.xlsx",
        notes,
        [_line(period) for period in periods[-12:]],
    )


def _audits(ledger: Ledger, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The latest samples in which a person has checked anything, oldest first."""
    draws: list[dict[str, Any]] = []
    products: set[str] = set()
    for record in reversed(records):
        if record["command"] == "review export" and len(products) < MOST_DRAWN:
            draws.insert(0, record)
            products.update(product for product, _ in record["facts"]["sample"])
    histories = ledger.rows_of(products) if products else {}
    judged = [
        {"entry": d["entry"], "period": d["period"], **judge(d["facts"], histories, ledger.book)}
        for d in draws
    ]
    return [each for each in judged if each["checked"]]


def _verdict(audit: dict[str, Any] | None) -> str:
    if audit is None:
        return "No audit sample has been reviewed yet, so the precision of automatic coding is unknown."
    return (
        f"Automatic coding is right for {audit['precision']:.1%} of products ({LEVEL:.0%} interval: "
        f"{audit['low']:.1%} to {audit['high']:.1%}), from {audit['checked']:,} checked at random."
    )


def _notes(audit: dict[str, Any] | None) -> list[str]:
    if audit is None or audit["checked"] == audit["drawn"]:
        return []
    blank, right, drawn = audit["drawn"] - audit["checked"], audit["right"], audit["drawn"]
    return [
        f"{blank:,} of the sample's {drawn:,} rows have no decision. The interval holds only if they were "
        f"skipped at random; all could show {right / drawn:.1%} to {(right + blank) / drawn:.1%}."
    ]


def _line(period: dict[str, Any]) -> dict[str, str]:
    return {
        "Period": period["period"],
        "Rows": f"{period['rows']:,}",
        "New products": f"{period['new']:,}",
        "Automatic": percent(period["auto_share"]),
        "Unfamiliar": f"{period['unfamiliar']:,}",
        "Class shift": percent(period["shift"]),
    }
