"""An office after its first month, copied for each fault, and what its readers see."""

import shutil

import sortyard
from cluster.story import Telling, rows_of, steady
from sortyard.coding.made_up import catalogue
from sortyard.runtime.registry import version_in_use

ALONE = {"master": "local[1]", "env": {"MLFLOW_TRACKING_URI": None}}  # a driver with no cluster or server
RETRAIN = "train --input {data}/coded.csv --text title --label code --model {name} --ledger {out}/ledger"
RETRAIN += " --precision 0.99 --promote"


class Office(Telling):
    def __init__(self, spark, data, home, out):
        super().__init__("food", ["--home", home], data=data, out=out)
        self.spark, self.home, self.out = spark, home, out

    def copy(self, home, out):
        shutil.copytree(self.home, home, dirs_exist_ok=True)
        shutil.copytree(self.out, out, dirs_exist_ok=True)
        return Office(self.spark, self.places["data"], home, out)

    def seen(self, *names):
        """What any reader of Delta sees in each table, with no help from Sortyard."""
        frames = (self.spark.read.format("delta").load(f"{self.out}/{name}") for name in names)
        kept = (frame.drop("model_version") if "size" in frame.columns else frame for frame in frames)
        return [sorted(str(steady(row.asDict(recursive=True))) for row in each.collect()) for each in kept]

    def opened(self, *names):
        """The same, once Sortyard has read the first of them."""
        rows_of(f"{self.out}/{names[0]}")
        return self.seen(*names)

    def model(self):
        """How the classifier in use codes some titles."""
        version = version_in_use(self.home, "food", "classifier")
        model = sortyard.load_model(str(version), home=self.home)
        rows = model.transform(self.spark.createDataFrame(catalogue(60, seed=7)[["title"]])).collect()
        return [[(row.prediction, round(row.confidence, 4), row.status) for row in rows]]
