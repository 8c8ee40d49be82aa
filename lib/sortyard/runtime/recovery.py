"""Finish the commits of a run whose driver died between two of them. See `together`."""

import json
from typing import Any

from sortyard.errors import InputError
from sortyard.runtime.files import Location
from sortyard.runtime.locks import committing
from sortyard.runtime.together import PLANS, PLANS_FORMAT
from sortyard.runtime.transaction import Transaction


def finish_commits(location: Location) -> None:
    """If a run left its plans in this table: complete it if its first commit was made, else forget it."""
    if not (location / PLANS).exists():
        return
    with committing(location):  # a living run takes its plans away before it lets go
        plans = _read(location / PLANS)
    tables = [Location(plan["table"]) for plan in plans]
    if location.uri not in (table.uri for table in tables):  # there are none, or this is a copy
        return
    with committing(*tables):
        if _read(location / PLANS) != plans:
            return
        if _was_committed(tables[0], plans[0]):
            for table, plan in zip(tables[1:], plans[1:], strict=True):
                if (transaction := Transaction(table)).version == plan["version"] and _read(table / PLANS):
                    transaction.replay(plan)
        for table in tables:
            (table / PLANS).delete()


def _read(file: Location) -> list[dict[str, Any]]:
    if not file.exists():
        return []
    try:
        with file.open() as stream:
            content = json.load(stream)
    except ValueError:  # the driver died while it wrote them, before any commit
        return []
    if content["format"] > PLANS_FORMAT:
        raise InputError(f"{file.uri} has the newer format {content['format']}.", "Upgrade Sortyard.")
    return content["plans"]


def _was_committed(table: Location, plan: dict[str, Any]) -> bool:
    commit = table / f"_delta_log/{plan['version'] + 1:020d}.json"
    if not commit.exists():
        return False
    with commit.open() as stream:
        return json.loads(stream.readline()).get("commitInfo", {}).get("txnId") == plan["id"]
