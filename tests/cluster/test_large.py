"""Fits that the workers share. They depend on the partitions, so only their quality is checked."""

import json

from made_up_tables import table
from sortyard.coding.made_up import catalogue
from sortyard.learners.examples import SMALL_ROWS

TABLE = "train --input {data}/large --label grade --drop price"
STEPS = [
    f"{TABLE} --model trees --learner xgboost",
    f"{TABLE} --model plane --learner logistic",
    "train --input {data}/titles.csv --text title --label code --model network --learner cnn --epochs 3",
]


def test_xgboost_mllib_and_a_network_are_fitted_across_the_workers(new_story, data):
    (data / "large").mkdir()
    for part in range(2):
        table(SMALL_ROWS // 2 + 100, part).to_parquet(data / f"large/{part}.parquet", coerce_timestamps="us")
    catalogue(6000).to_csv(data / "titles.csv", index=False)
    driver = new_story("large").start(STEPS)
    summaries = [json.loads(line) for line in driver.result() if line.startswith('{"model"')]
    assert [summary["accuracy"] > 0.8 for summary in summaries] == [True] * 3
    assert driver.log.read_text().count("Successfully scheduled all the 2 tasks for barrier stage") >= 2
