"""Render a report as one offline HTML file, with users' text escaped."""

import datetime
import os
import tempfile
import uuid
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sortyard.errors import OutputError
from sortyard.settings.base import Settings

MARK = b'<meta name="generator" content="Sortyard">'


def percent(share: float | None, digits: int = 1) -> str:
    return "n/a" if share is None else f"{share:.{digits}%}"


_templates = Environment(
    loader=PackageLoader("sortyard.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {"percent": percent, "count": "{:,}".format}


def check_report_path(settings: Settings) -> None:
    """Refuse a `--report` that would replace anything but an earlier report."""
    path = settings.report
    if path is None:
        return
    if not path.exists():
        folder = next(each for each in path.absolute().parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OutputError(f"Cannot write a report in {folder}.", "Check the path of --report.")
        return
    if path.is_dir():
        raise OutputError(f"{path} is a folder.", "Give --report a file name, such as report.html.")
    with path.open("rb") as stream:
        if MARK not in stream.read(500) and not settings.overwrite:
            raise OutputError(f"{path} exists and is no report.", "Choose another name, or add --overwrite.")


def write_report(settings: Settings, command: str, template: str, **content: Any) -> Path:
    """Write to `--report`, or under the home folder. Templates extend `base.html`, which needs `title`."""
    now = datetime.datetime.now().astimezone()
    name = f"{command}-{now:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}.html"
    path = (settings.report or settings.home / "reports" / name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    page = _templates.get_template(template).render(written=f"{now:%Y-%m-%d %H:%M %Z}", **content)
    with tempfile.TemporaryDirectory(dir=path.parent) as work:  # whole or not at all
        Path(work, name).write_text(page, encoding="utf-8")
        Path(work, name).replace(path)
    return path
