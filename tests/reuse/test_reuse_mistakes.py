from pathlib import Path

import pytest

from sortyard.cli.main import main

RECIPE = Path(__file__).parents[2] / "conf/reuse.yaml"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input", "twice.csv"], "Ids are repeated in 'id', such as 'a'"),
        (["--passages", "reused"], "--output and --passages are both"),
        (["--output", "thesis-index"], "--output and --index are both"),
        (["--against", "twice.csv"], "Give --index"),
        (["--index", "twice.csv"], "is no reuse index"),
    ],
)
def test_a_mistake_exits_2_and_writes_nothing(spark, home, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(home)
    Path("in.csv").write_text("id,date,text\na,2020,milk\n")
    Path("twice.csv").write_text("id,date,text\na,2020,milk\na,2021,eggs\n")
    assert main(["reuse", "--config", str(RECIPE), "--input", "in.csv", "--home", str(home), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not any(Path(name).exists() for name in ("reused", "passages", "thesis-index"))
