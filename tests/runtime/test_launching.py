"""Which runs are taken for short, and so get a JVM that starts sooner but computes more slowly."""

import pytest

from sortyard.commands import settings_of
from sortyard.runtime.launching import SHORT_BYTES, is_short

SCORE = {"model": "m", "output": "out"}
TRAIN = {"model": "m", "label": "code", "input": "month [1]/a.csv"}


@pytest.mark.parametrize(
    ("command", "given", "short"),
    [
        ("score", SCORE | {"input": "month [1]/a.csv"}, True),
        ("score", SCORE | {"input": "month [1]/a.csv", "ledger": "new", "id": "id"}, True),
        ("score", SCORE | {"input": "month [1]/a.csv", "ledger": "ledger", "id": "id"}, False),
        ("score", SCORE | {"input": "month [1]"}, False),
        ("score", SCORE | {"input": "month*/*.csv"}, False),
        ("score", SCORE | {"input": "s3a://bucket/titles"}, False),
        ("train", TRAIN, True),
        ("train", TRAIN | {"learner": "mllib-logistic"}, False),
    ],
)
def test_a_run_is_short_if_all_that_it_reads_is_local_and_small(command, given, short, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("month [1]/a.csv", "month [1]/b.csv", "ledger/part/a.parquet"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("wb") as file:
            file.truncate(SHORT_BYTES * 2 // 3)
    assert is_short(settings_of(command).gather(given)) is short
