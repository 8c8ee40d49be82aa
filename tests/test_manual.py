"""The manual's command lines are ones that Sortyard takes, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from sortyard.cli.flags import build_parser
from sortyard.commands import settings_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def command_lines(page):
    lines = re.findall(r"(?m)^ *sortyard (.*)", page.read_text().replace("\\\n", ""))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("line", [line for page in PAGES for line in command_lines(page)], ids=" ".join)
def test_a_command_line_has_valid_settings(line, monkeypatch):
    monkeypatch.chdir(ROOT)
    given = vars(build_parser().parse_args(line))
    command, config, _ = (given.pop(name) for name in ("command", "config", "json"))
    assert set(given) <= settings_of(command).gather(given, config).model_fields_set


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^#)]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    named = re.findall(r"\b(?:benchmarks|conf|jobs)/[a-z_-]+\.(?:py|yaml)", page.read_text())
    assert [name for name in named if not (ROOT / name).exists()] == []
