"""Write the archive of a new format version: python tests/stored/make.py tests/stored/format-N.tar.xz

Never write one again once its version is released.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import sortyard
from sortyard.clustering.made_up import abstracts
from sortyard.coding.made_up import catalogue
from sortyard.learners import examples
from sortyard.reuse.made_up import essays

TITLES = catalogue(400).dropna().assign(weight=lambda rows: np.arange(len(rows)) % 7 + (rows.code < "03") * 5)
TITLES = TITLES.assign(cold=TITLES.code < "03")
TEXT, TABLE = {"text": "title", "label": "code"}, {"features": "weight,shop", "label": "cold"}
QUANTITY = {"features": "cold,shop,price", "label": "weight", "task": "regression"}
MODELS = {
    "linear": TEXT,
    "knn": TEXT,
    "mllib-logistic": TEXT,
    "cnn": TEXT,
    "svm": TABLE | {"text": "title", "representation": "tfidf"},
    "xgboost": TABLE,
    "mlp": TABLE,
    "bagging": QUANTITY,
}


def main(archive, folder):
    home, kept, spark = folder / "home", folder / "kept", sortyard.session(folder)
    kept.mkdir()

    def keep(name, summary, rows):
        shutil.copytree(
            home / "artifacts" / summary["run_id"] / "artifacts/model/sparkml", kept / "models" / name
        )
        scored = sortyard.load_model(name, home=home).transform(spark.createDataFrame(rows))
        answers = [row.asDict(recursive=True) for row in scored.collect()]
        (kept / "models" / f"{name}.json").write_text(json.dumps({"columns": list(rows), "rows": answers}))

    for name, options in MODELS.items():
        keep(
            name,
            sortyard.train(input=TITLES[20:], learner=name, model=name, home=home, **options),
            TITLES[:20],
        )
    theses, topics = abstracts(["rice", "malaria"], 20, 2025), {"text": "abstract", "id": "id", "k": 2}
    placed = sortyard.cluster(
        input=theses, model="topics", representation="tfidf", output=kept / "placed", home=home, **topics
    )
    keep("topics", placed, theses[["abstract"]][::4])

    office = {"ledger": kept / "ledger", "home": home}
    sortyard.score(
        input=TITLES[:20], model="linear", id="id", period="2027-01", output=folder / "scored", **office
    )
    sortyard.review_import(input=TITLES[["id"]][:2].assign(label="05.20"), **office)
    sortyard.codes(output=kept / "codes.csv", **office)
    sortyard.reuse(
        input=essays(30),
        text="text",
        id="id",
        index=kept / "index",
        output=folder / "reused",
        passages=folder / "passages",
        home=home,
    )
    essays(30).to_parquet(kept / "essays.parquet")

    examples.SMALL_ROWS = 300
    keep(
        "large",
        sortyard.train(input=TITLES[20:], learner="decision-tree", model="large", home=home, **TABLE),
        TITLES[:20],
    )
    for record in kept.glob("ledger/_sortyard/*.json"):
        record.write_text(record.read_text().replace(str(folder), "/data"))
    with tarfile.open(archive, "w:xz") as tar:
        tar.add(kept, ".", filter=lambda entry: None if entry.name.endswith(".crc") else entry)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        main(sys.argv[1], Path(work))
