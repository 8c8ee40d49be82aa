"""One SparkSession with Delta: started here, or taken over from spark-submit or the caller."""

import os
import sys
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark import SparkConf, SparkContext, SparkFiles
from pyspark.sql import DataFrame, SparkSession

from sortyard.runtime.jars import DELTA, SPARK_NLP, jar_files
from sortyard.runtime.launching import launch
from sortyard.runtime.progress import step

CATALOG = "spark.sql.catalog.spark_catalog"
DEFAULTS = {
    "spark.app.name": "sortyard",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    CATALOG: "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "10000",
    "spark.sql.maxConcurrentOutputFileWriters": "4",  # so one period is written without a sort
    "spark.sql.codegen.hugeMethodLimit": "8000",  # the JVM interprets longer methods, three times slower
}
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(2 * CORES),
    "spark.databricks.delta.snapshotPartitions": "1",
}
_loaded: set[str] = set()


def session(home: str | Path = ".sortyard", nlp: bool = False) -> SparkSession:
    """Give the running SparkSession, or start a local one, with Delta and, if asked, Spark NLP.

    >>> spark = sortyard.session()
    >>> spark.read.format("delta").load("coded").show()
    """
    if SparkContext._active_spark_context is None:
        with step("Starting Spark"):
            spark = _start(Path(home).absolute())
    else:
        spark = SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    add_jars(spark, DELTA)
    if not is_local(spark):
        _ship_code(spark.sparkContext)
    if spark.conf.get(CATALOG, None) is None:
        spark = _copy_with_delta(spark)
    if nlp:
        add_jars(spark, SPARK_NLP)
        import sparknlp  # noqa: F401  (registers the names under which Spark NLP's stages are saved)
    return spark


def adopt(spark: SparkSession, frame: DataFrame) -> DataFrame:
    """A caller's DataFrame in Sortyard's session, which may be a copy of theirs."""
    plan = frame._jdf.logicalPlan()
    return DataFrame(jvm().org.apache.spark.sql.Dataset.ofRows(spark._jsparkSession, plan), spark)


@contextmanager
def configured(key: str, value: str) -> Iterator[None]:
    """Change one of Spark's settings for the length of a block."""
    conf = SparkSession.active().conf
    before = str(conf.get(key))
    conf.set(key, value)
    try:
        yield
    finally:
        conf.set(key, before)


def is_local(spark: SparkSession) -> bool:
    """Whether the driver and the workers share one machine and its disk."""
    return bool(spark.sparkContext._jsc.isLocal())


def jvm() -> Any:
    """The Java side of the running Spark."""
    return SparkContext._jvm


def add_jars(spark: SparkSession, coordinates: Sequence[str]) -> None:
    """Make jars known to a running driver and its workers."""
    context = spark.sparkContext
    key = f"{context.applicationId} {coordinates}"
    if key not in _loaded:
        for path in _add_to_driver(coordinates):
            if not is_local(spark):
                context._jsc.addJar(path.as_uri())
        _loaded.add(key)


def _ship_code(context: SparkContext) -> None:
    """Workers run the driver's own Sortyard. Numba finds its compiled kernels in a folder, not in a zip."""
    if (key := f"{context.applicationId} code") not in _loaded:
        archive = Path(SparkFiles.getRootDirectory(), "sortyard-code.tgz")
        with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
            tar.add(Path(__file__).parents[1], ".")
        context.addArchive(f"{archive.as_uri()}#sortyard")
        _loaded.add(key)


def _add_to_driver(coordinates: Sequence[str]) -> list[Path]:
    paths = jar_files(coordinates)
    loader = jvm().Thread.currentThread().getContextClassLoader()
    for path in paths:
        loader.addURL(jvm().java.net.URL(path.as_uri()))
    return paths


def _copy_with_delta(theirs: SparkSession) -> SparkSession:
    """A session takes its extensions when it is made, so one without Delta is cloned, views and all."""
    key = f"{theirs.sparkContext.applicationId} extension"
    if key not in _loaded:
        jvm().io.delta.sql.DeltaSparkSessionExtension().apply(theirs._jsparkSession.extensions())
        _loaded.add(key)
    spark = SparkSession(theirs.sparkContext, theirs._jsparkSession.cloneSession())
    for name, value in DEFAULTS.items():
        if spark.conf.isModifiable(name):
            spark.conf.set(name, value)
    SparkSession._activeSession = spark
    jvm().SparkSession.setActiveSession(spark._jsparkSession)
    return spark


def _start(home: Path) -> SparkSession:
    launch(home)
    SparkContext._ensure_initialized()
    _add_to_driver(DELTA)
    conf = SparkConf()
    defaults = dict(DEFAULTS)
    if conf.get("spark.master", "local").startswith("local"):
        defaults |= LOCAL_DEFAULTS | {"spark.sql.warehouse.dir": str(home / "warehouse")}
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    return SparkSession.builder.config(conf=conf).getOrCreate()
