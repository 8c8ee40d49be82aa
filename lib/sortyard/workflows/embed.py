"""Write a vector for each text."""

from pyspark.sql import functions as F

from sortyard.runtime.columns import col, find_columns, free_name, renaming_notes, with_results
from sortyard.runtime.identifiers import require_unique
from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.embed import EmbedSettings
from sortyard.summary import Summary
from sortyard.text.inputs import TEXT, TextInput
from sortyard.text.representations import represent
from sortyard.text.vectors import EMBEDDING, status


def run(settings: EmbedSettings) -> Summary:
    source = read_table(settings)
    (key,), inputs = find_columns(source.frame, [settings.id]), find_columns(source.frame, settings.text)
    destination = Destination(settings.output, "embed", settings.overwrite, source)
    require_unique(source.frame, key)
    texts = TextInput(inputs=inputs).transform(source.frame).select(col(key), TEXT)
    with recorded("embed", settings, source) as record:
        representation = represent(texts, TEXT, settings)
        results = {"embedding": F.col(EMBEDDING), "status": status()}
        rows = with_results(representation.frame, results, drop=[TEXT, EMBEDDING])
        with step(f"Writing {settings.output}"):
            counts = destination.write(rows, {"empty": col(free_name("status", [key])) == "empty"})
        facts = counts | representation.facts
        record.log_metrics(facts)
        record.log_json("representation", representation.facts | {"space": representation.space})
    wrote = "Wrote {rows:,} rows to {0}: vectors of {dimensions:,} numbers; {empty:,} rows are empty."
    return Summary(
        [wrote.format(settings.output, **facts), *representation.lines],
        facts | {"output": settings.output, "run_id": record.id},
        "find the topics with `sortyard cluster`; it reuses an encoder's cached vectors.",
        renaming_notes(results, [key]),
    )
