"""One trained model, and an office that runs the monthly commands with it."""

import copy
import itertools

import pandas as pd
import pytest
from pyspark.ml import PipelineModel

import sortyard
from sortyard.coding.made_up import catalogue
from sortyard.runtime.registry import register
from sortyard.runtime.tracking import recorded
from sortyard.settings.base import Settings


class Office:
    def __init__(self, spark, home, folder):
        self.spark, self.folder, self.ledger = spark, folder, folder / "ledger"
        self.common = {"home": home, "ledger": self.ledger}
        self.numbers = itertools.count()

    def run(self, command, **given):
        return getattr(sortyard, command)(**self.common | given)

    def file(self, content, suffix=".csv"):
        path = self.folder / f"file{next(self.numbers)}{suffix}"
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        else:
            content.to_csv(path, index=False)
        return path

    def score(self, titles, period=None, **given):
        """Score {id: title} or a table. Give the summary, and the output by id."""
        if isinstance(titles, dict):
            titles = pd.DataFrame({"id": list(titles), "title": list(titles.values())})
        output = self.folder / f"scored{next(self.numbers)}.parquet"
        given = {"model": "food", "id": "id", "input": titles, "output": output, "period": period} | given
        summary = self.run("score", **given)
        return summary, pd.read_parquet(output).set_index("id")

    def decide(self, labels, **given):
        table = pd.DataFrame({"id": list(labels), "label": list(labels.values())})
        return self.run("review_import", input=self.file(table), **given)

    def codes(self, **given):
        output = self.folder / f"codes{next(self.numbers)}.parquet"
        self.run("codes", output=output, **given)
        return pd.read_parquet(output).set_index("id")

    def rows(self):
        rows = self.spark.read.format("delta").load(str(self.ledger)).drop("alternatives").toPandas()
        return rows.sort_values(["entry", "product", "standing", "code"], ignore_index=True)


@pytest.fixture(scope="session")
def models_home(new_home):
    home = new_home()
    sortyard.train(input=catalogue(1500, seed=1), text="title", label="code", model="food", home=home)
    return home


@pytest.fixture(scope="session")
def variant(models_home):
    """Register the model again with other names for its classes, which is far quicker than training."""
    *stages, decision = sortyard.load_model("food/1", home=models_home).stages
    settings = Settings(home=models_home)

    def make(name, rename, **changes):
        changed = copy.copy(decision)
        vars(changed).update(changes, classes=[rename(code) for code in decision.classes])
        with recorded("train", settings) as record:
            return str(register(record, settings, name, PipelineModel([*stages, changed]), "classifier"))

    return make


@pytest.fixture(scope="session")
def swapped(variant):
    """A newer model, which takes bread for pasta and pasta for bread."""
    return variant("food", lambda code: {"01.10": "01.20", "01.20": "01.10"}.get(code, code))


@pytest.fixture(scope="session")
def new_office(spark, models_home, tmp_path_factory):
    return lambda: Office(spark, models_home, tmp_path_factory.mktemp("office"))


@pytest.fixture
def office(new_office):
    return new_office()
