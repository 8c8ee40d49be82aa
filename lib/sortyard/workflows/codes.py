"""Write each product's code, now or at an earlier moment, from the ledger alone."""

from pyspark.sql import functions as F

from sortyard.coding.book import Book
from sortyard.coding.ledger import OUTCOME, Ledger, latest
from sortyard.coding.products import id_columns
from sortyard.coding.results import result_columns, with_titles
from sortyard.errors import InputError
from sortyard.runtime.columns import free_name
from sortyard.runtime.progress import step
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.codes import CodesSettings
from sortyard.summary import Summary


def run(settings: CodesSettings) -> Summary:
    ledger = Ledger.open(settings.ledger, settings.home)
    entry = ledger.book.entry_of(settings.period) if settings.period else settings.entry or ledger.entry
    if entry > ledger.entry:
        raise InputError(f"The ledger has no entry {entry}.", f"Its latest is {ledger.entry}.")
    destination = Destination(settings.output, "codes", settings.overwrite)
    book = Book.of(next(record for record in ledger.journal.records() if record["entry"] == entry)["book"])
    # A period that was first scored after a later one has rows of its own, which never stood.
    own = (F.col("period") == F.lit(settings.period)) & F.col("source").isNull()
    rows = ledger.rows().where(
        (F.col("entry") <= entry) & (F.col("edition") == book.edition) & (F.col("standing") | own)
    )
    standing, title = with_titles(latest(rows), book)
    results = result_columns({name: F.col(name) for name in OUTCOME}, book.code_type, title, rules=True)
    columns = {"text": F.col("text"), **results, **{name: F.col(name) for name in ("cause", "entry")}}
    named = [column.alias(free_name(name, book.ids)) for name, column in columns.items()]
    with recorded("codes", settings) as record, step(f"Writing {settings.output}"):
        count = destination.write(standing.select(*id_columns(book.ids), *named))["rows"]
        record.log_metrics({"products": count})
    moment = f"for period {settings.period} (entry {entry})" if settings.period else f"after entry {entry}"
    return Summary(
        [f"Wrote the codes of {count:,} products {moment} to {settings.output}."],
        {
            "products": count,
            "entry": entry,
            "edition": book.edition,
            "output": settings.output,
            "run_id": record.id,
        },
        f"join it to the period's observations on {', '.join(book.ids)}.",
    )
