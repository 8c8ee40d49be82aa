"""Score a table with a registered model."""

from pyspark.sql import functions as F

from sortyard.runtime.columns import col, free_name, renaming_notes, with_results
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.registry import find_version, load_version
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.score import ScoreSettings
from sortyard.summary import Summary


def run(settings: ScoreSettings) -> Summary:
    version = find_version(settings.home, settings.model)
    source = read_table(settings, period=settings.period)
    destination = Destination(settings.output, "score", settings.overwrite, source, settings.period)
    model = load_version(settings, version)
    last, taken = model.stages[-1], source.frame.columns
    scored, added = model.transform(source.frame), [*last.results, *(["period"] if settings.period else [])]
    if version.kind == "classifier":
        scored = with_results(scored, {"model_version": F.lit(version.number)})
        added.append("model_version")
    status = free_name("status", taken)
    with recorded("score", settings, source, model_version=version.number) as record, step("Scoring"):
        counts = destination.write(scored, {name: col(status) == name for name in last.statuses})
        record.log_metrics(counts)
    shares = [
        f"{counts[name]:,} {name} ({counts[name] / counts['rows']:.1%})"
        for name in last.statuses
        if counts[name]
    ]
    return Summary(
        [f"Scored {counts['rows']:,} rows with {version} into {settings.output}.", f"{', '.join(shares)}."],
        {
            "model": version.name,
            "version": version.number,
            "output": settings.output,
            **counts,
            "run_id": record.id,
        },
        f"have a person check the rows whose {status} is `review`."
        if counts.get("review")
        else f"read {settings.output}.",
        renaming_notes(added, taken),
    )
