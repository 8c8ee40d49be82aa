"""Say why a product has its code. Titles are explained by `explain_title`."""

from typing import Any

from sortyard.coding.book import Book
from sortyard.coding.ledger import COLUMNS, Ledger
from sortyard.errors import InputError
from sortyard.settings.explain import ExplainSettings
from sortyard.summary import Summary
from sortyard.workflows import explain_title

_CAUSES = {
    "new": "new product",
    "text_changed": "its text changed",
    "text_restored": "an earlier text came back",
    "rule": "a rule matched",
    "rule_removed": "its rule no longer matched",
    "rescore": "rescored",
    "review": "reviewed",
    "conflict": "reviewers disagreed",
    "recode": "new edition",
    "split": "its code was split or dropped",
}


def run(settings: ExplainSettings) -> Summary:
    if settings.ledger is None or settings.product is None:
        return explain_title.run(settings)
    ledger, product = Ledger.open(settings.ledger, settings.home), settings.product.strip()
    found = ledger.rows_of([product]).get(product)
    if not found:
        form = "|".join(ledger.book.ids)
        raise InputError(
            f"The ledger has no product {product!r}.", f"Give its {form} as the input spells it."
        )
    history = [{name: row[name] for name in COLUMNS} | {"recorded_at": _day(row)} for row in found]
    now = [row for row in history if row["standing"]][-1]
    rules = _rules_of(ledger, history)
    return Summary(
        [
            f"{product} ({now['text'][:200]}) has the code {ledger.book.titled(now['code'])}, "
            f"by {_decider(now)}; its status is {now['status']}.",
            *(f"Rule at entry {entry}: {rule}" for entry, rule in rules.items()),
        ],
        {
            "product": product,
            "prediction": now["code"],
            "status": now["status"],
            "history": history,
            "rules": rules,
        },
        f"to change it, give `sortyard review import` a file of {', '.join(ledger.book.ids)} and label.",
        table=[_line(row, ledger.book) for row in history],
    )


def _day(row: dict[str, Any]) -> str:
    return row["recorded_at"].astimezone().isoformat(timespec="seconds")


def _rules_of(ledger: Ledger, history: list[dict[str, Any]]) -> dict[int, dict[str, Any]]:
    """Each rule as it was written when it decided."""
    named = {row["entry"]: row["rule"] for row in history if row["rule"]}
    records = (record for record in ledger.journal.records() if record["entry"] in named) if named else ()
    files = {record["entry"]: record["facts"].get("rules") or {"rules": []} for record in records}
    return {
        at: rule for at, file in sorted(files.items()) for rule in file["rules"] if rule["name"] == named[at]
    }


def _decider(row: dict[str, Any]) -> str:
    names = {
        "person": row["reviewer"] or "a person",
        "rule": f"rule {row['rule']!r}",
        "model": f"{row['model']}/{row['model_version']} at {row['confidence'] or 0:.0%}",
    }
    return names.get(row["decided_by"], "nobody")


def _line(row: dict[str, Any], book: Book) -> dict[str, str]:
    remarks = [
        _CAUSES[row["cause"]],
        *([] if row["standing"] else ["not the standing decision"]),
        row["note"],
    ]
    return {
        "Entry": f"{row['entry']} on {row['recorded_at'][:10]}",
        "Period": row["period"] or "",
        "Text": row["text"][:200],
        "Code": (book.titled(row["code"]) if row["edition"] == book.edition else row["code"]) or "",
        "Status": row["status"],
        "By": _decider(row),
        "Why": "; ".join(filter(None, remarks)),
    }
