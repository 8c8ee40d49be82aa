"""The demo and the notebooks, as a new user runs them."""

import json
import sys
from pathlib import Path

import pytest

from sortyard.cli.main import main

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def test_the_demo(home, capsys, open_report, monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)  # other tests load it
    assert main(["demo", "--home", str(home), "--report", str(home / "demo.html")]) == 0
    printed = capsys.readouterr().out
    for said in (
        "made up",
        "linear: accuracy 9",
        "mllib-logistic: accuracy 9",
        "Scored 5,000 rows",
        "Checked 30 of 30 documents: 1 share text, in 2 passage(s).",
        "demo.html",
    ):
        assert said in printed
    assert "Cheese" in open_report(home / "demo.html").inner_text("#classes")
    assert "torch" not in sys.modules


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("coding-a-catalogue", "03.20     |auto"),
        ("clustering-abstracts", "|      4|   30|"),
        ("comparing-learners", "14|     fails|"),
    ],
)
def test_a_notebook(spark, tmp_path, monkeypatch, capsys, name, shown):
    monkeypatch.chdir(tmp_path)
    cells, variables = json.loads((NOTEBOOKS / f"{name}.ipynb").read_text())["cells"], {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), variables)
    assert shown in capsys.readouterr().out
