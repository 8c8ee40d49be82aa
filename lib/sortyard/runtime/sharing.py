"""Refuse a folder that only the driver has. Workers would write to their own disks without a fault."""

import os
import tempfile

from pyspark.sql import SparkSession

from sortyard.errors import OutputError
from sortyard.runtime.files import Location
from sortyard.runtime.session import is_local

_TASKS_FOR_A_CORE = 4


def require_shared(location: Location) -> None:
    """On a cluster a plain path must be a shared mount: the workers must see a file put there now."""
    spark = SparkSession.active()
    if is_local(spark) or not location.local:
        return
    folder = next(each for each in (location.local, *location.local.parents) if each.is_dir())
    tasks = _TASKS_FOR_A_CORE * spark.sparkContext.defaultParallelism
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".sortyard-") as token:
        seen = spark.sparkContext.parallelize([token.name] * tasks, tasks).map(os.path.exists).collect()
    if not all(seen):
        raise OutputError(
            f"{location.local} is on the driver's own disk, which the workers do not see.",
            "Name a place that every machine reaches, such as hdfs:// or s3a://.",
        )
