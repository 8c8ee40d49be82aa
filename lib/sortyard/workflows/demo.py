"""A tour on made-up data: code a catalogue, take it through a month, cluster abstracts, find reuse."""

from pathlib import Path

from sortyard.coding.made_up import catalogue, taxonomy
from sortyard.runtime.reading import read_table
from sortyard.settings.base import Reading
from sortyard.settings.demo import DemoSettings
from sortyard.settings.ingest import IngestSettings
from sortyard.settings.score import ScoreSettings
from sortyard.settings.train import TrainSettings
from sortyard.summary import Summary
from sortyard.workflows import demo_month, demo_reuse, demo_topics, ingest, score, train

CODED, SCRAPED = 1500, 5000
MODELS = {"linear": "demo", "mllib-logistic": "demo-mllib"}


def run(settings: DemoSettings) -> Summary:
    folder = settings.home / "demo"
    _make_files(folder, settings.seed)
    common = settings.model_dump(include={"home", "seed", "staging"}) | {"overwrite": True}
    ingest.run(IngestSettings.gather(common | {"input": folder / "coded.csv", "output": folder / "coded"}))
    learning = common | {"input": folder / "coded", "taxonomy": folder / "codes.csv", "promote": True}
    learning |= {"text": "title", "label": "code"}
    trained = {
        learner: train.run(TrainSettings.gather(learning | {"learner": learner, "model": name} | report))
        for (learner, name), report in zip(MODELS.items(), [{"report": settings.report}, {}], strict=True)
    }
    scoring = {"model": "demo", "input": folder / "scraped.csv", "output": folder / "scored"}
    scored = score.run(ScoreSettings.gather(common | scoring))
    month, topics = demo_month.run(settings, folder), demo_topics.run(settings, folder)
    reused = demo_reuse.run(settings, folder)
    measured = "  {0}: accuracy {accuracy:.1%}, {auto_share:.1%} auto. Report: {report}"
    return Summary(
        [
            f"All data here is made up. Ingested {CODED:,} titles from {folder / 'coded.csv'}, and trained:",
            *(measured.format(learner, **summary) for learner, summary in trained.items()),
            *("", *month.lines, "", *topics.lines, "", *reused.lines, ""),
            *scored.lines,
        ],
        {
            "made_up": True,
            "train": {learner: dict(summary) for learner, summary in trained.items()},
            "score": dict(scored),
            "second_month": dict(month),
            "cluster": dict(topics),
            "reuse": dict(reused),
            "report": trained["linear"]["report"],
        },
        f"open {trained['linear']['report']}, then try your own file with `sortyard train --help`.",
        table=_some_rows(Reading(input=folder / "scored", home=settings.home)),
    )


def _make_files(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    catalogue(CODED, seed=seed + 1).to_csv(folder / "coded.csv", sep=";", index=False, encoding="utf-8-sig")
    catalogue(SCRAPED, seed=seed).drop(columns="code").to_csv(folder / "scraped.csv", index=False)
    taxonomy().to_csv(folder / "codes.csv", index=False)


def _some_rows(scored: Reading) -> list[dict[str, str]]:
    frame = read_table(scored).frame.orderBy("id")
    rows = [row for kind in ("status = 'auto'", "confidence < 0.7") for row in frame.where(kind).take(4)]
    return [
        {
            "title": " ".join(row.title.split()),
            "prediction": f"{row.prediction} {row.prediction_title}",
            "confidence": f"{row.confidence:.1%}",
            "status": row.status,
        }
        for row in rows
    ]
