"""Copy a user's files into a table."""

from sortyard.runtime.progress import step
from sortyard.runtime.reading import read_table
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.ingest import IngestSettings
from sortyard.summary import Summary


def run(settings: IngestSettings) -> Summary:
    source = read_table(settings, period=settings.period)
    destination = Destination(settings.output, "ingest", settings.overwrite, source, settings.period)
    with recorded("ingest", settings, source) as record, step(f"Writing {settings.output}"):
        rows = destination.write(source.frame)["rows"]
        record.log_metrics({"rows": rows})
    columns = source.frame.columns
    period = f" as period {settings.period}" if settings.period else ""
    return Summary(
        [f"Wrote {rows:,} rows to {settings.output}{period}.", f"Columns: {', '.join(columns)}"],
        {"rows": rows, "columns": columns, "output": settings.output, "run_id": record.id},
        f"give --input {settings.output} to `sortyard train` or `sortyard score`.",
    )
