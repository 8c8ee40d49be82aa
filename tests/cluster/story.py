"""An office's work, with every job in it: told once on this machine and once on the cluster."""

import io
import json
import re
import shlex
from contextlib import redirect_stdout

import pandas as pd
import pytest

from cluster.services import ROOT
from made_up_tables import table
from sortyard.cli.main import main
from sortyard.clustering.made_up import SUBJECTS, abstracts
from sortyard.coding.made_up import catalogue
from sortyard.reuse.made_up import essays
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading
from tiny_encoders import save_encoder

# {data} and {out} are in the store, {driver} is a folder of the driver's, and {mount} one of all machines.
TITLES = "--text title --label code"
MONTH = "score --model {name} --id id --ledger {out}/ledger --output {out}/prices"
TEXTS = "--text abstract --id id --input {data}"
TOPICS = f"cluster --model {{name}}-topics --representation tfidf --output {{out}}/placed {TEXTS}"
EMBED = f"embed --encoder {{driver}}/encoder {TEXTS}/2025.parquet"
STEPS = {
    "ingest": "ingest --input {data}/torn.csv --output {out}/coded --rejects {out}/rejects.csv",
    "describe": "describe --input {data}/table.parquet --label grade",
    "train": f"train --input {{data}}/coded.csv {TITLES} --model {{name}}",
    "month": f"{MONTH} --input {{data}}/2027-01.csv --period 2027-01",
    "export": "review export --ledger {out}/ledger --output {out}/review.xlsx --size 20 --audit 20",
    "import": "review import --ledger {out}/ledger --input {data}/answers.csv --reviewer someone",
    "audit": "audit --ledger {out}/ledger",
    "explain": "explain --model {name} --title 'goat milk 1 L'",
    "codes": "codes --ledger {out}/ledger --output {out}/codes.csv",
    "evaluate": "evaluate --model {name} --input {out}/coded",
    "compare": "compare --input {data}/table.parquet --label grade --learners logistic,xgboost",
    "embed": f"{EMBED} --output {{out}}/vectors",
    "cluster": f"{TOPICS}/2025.parquet --k 4",
    "reuse": "reuse --input {data}/essays.parquet --text text --id id --index {out}/index "
    "--output {out}/reused --passages {out}/passages",
    "next month": f"{MONTH} --input {{data}}/2027-02.csv --period 2027-02 --rules {ROOT}/conf/rules.yaml",
    "mllib": f"train --input {{out}}/coded {TITLES} --model {{name}} --learner mllib-logistic",
    "regression": "train --input {data}/table.parquet --label price --learner xgboost --model {name}-price",
    "quantities": "score --model {name}-price --input {data}/table.parquet --output {out}/priced",
    "embed in the JVM": f"{EMBED} --engine spark-nlp --output {{out}}/vectors.parquet",
    "cluster again": f"{TOPICS}/both.parquet",
    "compare topics": "compare --input {data}/2025.parquet --text abstract --subjects subject --k 4 "
    "--representations tfidf --algorithms kmeans,mllib-kmeans",
    "promote": "promote --model {name}/2",
    "recode": "recode --ledger {out}/ledger --mapping {data}/mapping.csv",
    "demo": "demo --home {mount}",
}
VOLATILE = re.compile(r"run_id|recorded_at|report|next|command|seconds|.*_seconds|.*_per_second")


def write_inputs(folder):
    catalogue(600, seed=1).to_csv(folder / "coded.csv", index=False, sep=";")
    (folder / "torn.csv").write_text((folder / "coded.csv").read_text() + "one;field;too;many;in;this\n")
    table(200).to_parquet(folder / "table.parquet", coerce_timestamps="us")
    for month in (1, 2):
        catalogue(300, month).drop(columns="code").to_csv(folder / f"2027-0{month}.csv", index=False)
    answers = catalogue(300).dropna()[40:60].rename(columns={"code": "label"})
    answers[["id", "label"]].to_csv(folder / "answers.csv", index=False)
    (folder / "mapping.csv").write_text("old,new\n01.10,01.11\n01.10,01.12\n02.30,02.40\n")
    first, second = (abstracts(list(SUBJECTS)[:4], 25, year) for year in (2025, 2026))
    first.to_parquet(folder / "2025.parquet")
    pd.concat([first, second]).to_parquet(folder / "both.parquet")
    essays(8).to_parquet(folder / "essays.parquet")
    save_encoder(folder / "encoder")


def job_of(step):
    return "_".join(STEPS[step].partition(" --")[0].split())


def rows_of(uri):
    """A table in an order and a form that do not depend on how it was written."""
    frame = read_table(Reading(input=uri)).frame
    rows = [steady(row.asDict(recursive=True)) for row in frame.collect()]
    return sorted(rows, key=lambda row: [str(cell) for cell in row.values() if isinstance(cell, str | int)])


def steady(value, places=()):
    """Without what differs from run to run, and without the paths of `places`."""
    if isinstance(value, dict):
        return {name: steady(each, places) for name, each in value.items() if not VOLATILE.fullmatch(name)}
    if isinstance(value, list):
        return [steady(each, places) for each in value]
    for place in places if isinstance(value, str) else ():
        value = value.replace(f"file:{place}", "").replace(place, "")
    return value


def roughly(value):
    if isinstance(value, dict):
        return {name: roughly(each) for name, each in value.items()}
    if isinstance(value, list):
        return [roughly(each) for each in value]
    if isinstance(value, str) and re.fullmatch(r"0\.\d{7,}", value):  # a number in a CSV file
        return _Spelled(float(value))
    return pytest.approx(value, abs=1e-4, nan_ok=True) if isinstance(value, float) else value


class _Spelled(float):
    def __eq__(self, other):
        return float(other) == pytest.approx(float(self), abs=1e-4)


class Telling:
    """The story's command lines for one set of places, and the summaries of the steps that have run."""

    def __init__(self, name, flags, **places):
        self.name, self.flags, self.summaries = name, flags, {}
        self.places = {key: str(place) for key, place in places.items()}

    def line(self, step):
        command = shlex.split(STEPS.get(step, step).format(name=self.name, **self.places))
        verbs = next(at for at, word in enumerate([*command, "--"]) if word.startswith("--"))
        return [*command[:verbs], *map(str, self.flags), "--json", *command[verbs:]]

    def run(self, step, status=0):
        """Run a step in this process."""
        with redirect_stdout(io.StringIO()) as output:
            assert main(self.line(step)) == status
        self.summaries[step] = json.loads(output.getvalue() or "null")
        return self.summaries[step]

    def tables(self, step):
        """The tables that a step writes, as they are now."""
        line = self.line(step)
        uris = [
            line[at + 1]
            for at, word in enumerate(line)
            if word in ("--output", "--ledger", "--passages", "--rejects")
        ]
        return [rows_of(uri) for uri in uris + [f"{uri}_topics" for uri in uris if line[0] == "cluster"]]

    def outcome(self, step):
        return [steady(self.summaries[step], self.places.values()), self.tables(step)]


class Story:
    """Both tellings. The local one runs in this process, with the default store in a home folder."""

    def __init__(self, name, services, data, home):
        self.services = services
        self.here = Telling(
            name, ["--home", home], data=data, driver=data, out=home / "out", mount=home / "all"
        )
        uris = {"data": services.upload(data, f"{name}/data"), "out": f"s3a://office/{name}/out"}
        staging = ["--staging", f"s3a://office/{name}/staging"]
        self.there = Telling(name, staging, **uris, driver=data, mount=services.shared / name)

    def start(self, steps, **options):
        """Start one application on the cluster for all these steps."""
        return self.services.drive([self.there.line(step) for step in steps], **options)

    def finish(self, steps, driver, status=0):
        """Run the same steps here meanwhile. Give what the driver printed after their summaries."""
        for step in steps:
            assert driver.poll() in (None, status), driver.result(status)
            self.here.run(step)
        lines = driver.result(status)
        assert all(line.startswith("{") for line in lines[: len(steps)]), "\n".join(lines)
        self.there.summaries |= zip(steps, map(json.loads, lines[: len(steps)]), strict=True)
        return "\n".join(lines[len(steps) :])

    def check(self, step):
        assert self.there.outcome(step) == roughly(self.here.outcome(step))
