"""Carry a user's mistake from Spark's workers to the command line, without the Java stack."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from mlflow.exceptions import MlflowException
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Column
from pyspark.sql import functions as F

from sortyard.errors import InputError, OutputError, SetupError, SortyardError

FULL = r"No space left on device|Disk quota exceeded|database or disk is full"
KNOWN: list[tuple[str, type[SortyardError], str]] = [
    (r"(?s)<<sortyard (.*?) sortyard>>", InputError, "{}"),
    (r"JsonParseException: (.*)", InputError, "The input is not JSON Lines: {}. Put one object on a line."),
    (r"(Malformed records are detected.*?)\.", InputError, "{}. Put one JSON object on each line."),
    (r"(\S+) is not a Parquet file", InputError, "{} is not a whole Parquet file. Write it again."),
    (
        r"CANNOT_READ_FILE_FOOTER.*?file: (\S+)\.",
        InputError,
        "{} is not a whole Parquet file. Write it again.",
    ),
    (r"(CANNOT_MERGE_SCHEMAS)", InputError, "The files give a column different types. Read them apart."),
    (r"UNABLE_TO_INFER_SCHEMA.* for (\w+)", InputError, "The input holds no {} data. Check its files."),
    (r"COLUMN_ALREADY_EXISTS. The column (`.*?`)", InputError, "Two columns are named {}. Rename one."),
    (r"Failed to merge fields (.*)", OutputError, "A column's type differs from the table's: {}. Cast it."),
    (r"(?:Mkdirs failed to create|Cannot create) (\S+)", OutputError, "Cannot create {}. Check the path."),
    (
        r"FileNotFoundException: File file:(.*) does not exist",
        InputError,
        "Spark's workers cannot find {}. On a cluster, put it where every machine reaches it.",
    ),
    (r"No FileSystem for scheme (\S+)", InputError, "Spark has no connector for {}. Add its jar."),
]


def refuse(message: Column) -> Column:
    """An expression that stops the run with this message, for a row that cannot be accepted."""
    return F.raise_error(F.concat(F.lit("<<sortyard "), message, F.lit(" sortyard>>")))


@contextmanager
def explained() -> Iterator[None]:
    """Turn the errors of Spark, MLflow and the disk whose cause is known into Sortyard's."""
    try:
        yield
    except Exception as error:
        text = str(error)
        if full := re.search(FULL, text):
            raise OutputError(f"A disk is full: {full[0]}.", "Free some space and run again.") from None
        if isinstance(error, MlflowException):
            raise SetupError(
                f"MLflow failed: {text.splitlines()[0].partition(' with exception')[0].rstrip('.')}.",
                "Check its server and MLFLOW_TRACKING_URI, then run again. No table is left half written.",
            ) from None
        if not isinstance(error, Py4JJavaError | PySparkException):
            raise
        for pattern, kind, message in KNOWN:
            if found := re.search(pattern, text):
                raise kind(message.format(found[1])) from None
        raise
