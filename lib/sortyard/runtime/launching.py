"""Launch the JVM of a run on one machine, with the options that start it soonest."""

import glob
import hashlib
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import pyspark
from platformdirs import user_cache_path
from pyspark import SparkConf, SparkContext

from sortyard.runtime.jars import DELTA, jar_files
from sortyard.runtime.java import find_java
from sortyard.settings.base import Settings

OPTIONS = (
    "-XX:+UseParallelGC",
    "-Xlog:disable",  # the JVM would write to standard output, as when its archive of classes is stale
    "-Darrow.enable_unsafe_memory_access=true",
    f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}",
)
QUICK_COMPILER = "-XX:TieredStopAtLevel=1"  # the optimising one takes half the processor in a short run
TABLES, SHORT_BYTES = ("input", "ledger", "against", "index"), 8 << 20
COMPUTING_IN_JAVA = ("mllib", "spark-nlp")
_launching = threading.Lock()


def submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def launch(home: Path, *options: str) -> None:
    """Start the JVM, with its log in a file, unless there is one."""
    with _launching:
        if submitted() or SparkContext._gateway is not None:
            return
        archive = class_archive()
        jar_files(DELTA)
        home.mkdir(parents=True, exist_ok=True)
        os.environ["SORTYARD_SPARK_LOG"] = str(home.absolute() / "spark.log")
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        shared = [f'"-XX:SharedArchiveFile={archive}"'] if archive.exists() else []
        conf = SparkConf(loadDefaults=False)
        conf.set("spark.driver.memory", os.environ.get("SPARK_DRIVER_MEMORY", "4g"))
        conf.set("spark.ui.showConsoleProgress", "false")
        conf.set("spark.driver.defaultJavaOptions", " ".join([*OPTIONS, *shared, *options]))
        SparkContext._ensure_initialized(conf=conf)
        java: Any = SparkContext._jvm
        java.System.setOut(java.System.err)  # standard output is for the summary


def launch_early(settings: Settings) -> None:
    """For a process that runs one command: start the JVM while Python imports the rest."""
    source = getattr(settings, "input", None)
    if source and next(_sizes(source), None) is None:  # it may be missing, which is told with no JVM
        return

    def run() -> None:
        with suppress(Exception):  # `session` tries again, and tells the user
            launch(settings.home, *([QUICK_COMPILER] if is_short(settings) else []))

    threading.Thread(target=run).start()


def is_short(settings: Settings) -> bool:
    """Whether the tables that a command reads are local and small, and it leaves no arithmetic to the JVM."""
    if any(mark in str(value) for _, value in settings for mark in (":/", *COMPUTING_IN_JAVA)):
        return False
    sizes = (size for name, place in settings if place and name in TABLES for size in _sizes(place))
    return all(total < SHORT_BYTES for total in accumulate(sizes))


def _sizes(place: str) -> Iterator[int]:
    """Of the local files at a path or glob."""
    for found in glob.glob(glob.escape(place)) or glob.iglob(place):  # noqa: PTH207
        paths = chain([Path(found)], Path(found).rglob("*"))
        yield from (path.stat().st_size for path in filter(os.path.isfile, paths))


def class_archive() -> Path:
    """Where this Java keeps this Spark's classes, parsed and verified. It ignores a stale archive."""
    key = hashlib.sha256(f"{Path(find_java()).resolve()} {pyspark.__file__}".encode()).hexdigest()[:16]
    return user_cache_path("sortyard") / f"classes-{key}.jsa"


@contextmanager
def archiving_classes() -> Iterator[Path]:
    """Launch a JVM, with a home folder, for the block alone. Keep the classes that it loads."""
    archive = class_archive()
    archive.parent.mkdir(parents=True, exist_ok=True)
    archive.unlink(missing_ok=True)
    os.environ["PYSPARK_SUBMIT_ARGS"] = "--master local[*] pyspark-shell"  # whatever Spark's settings name
    with tempfile.TemporaryDirectory(dir=archive.parent) as folder:
        home, new = Path(folder), Path(folder, archive.name)
        launch(home, QUICK_COMPILER, "-XX:+IgnoreUnrecognizedVMOptions", f'"-XX:ArchiveClassesAtExit={new}"')
        yield home
        gateway: Any = SparkContext._gateway
        gateway.proc.communicate()  # the JVM ends when its input does
        if new.exists():  # Java 11 writes none
            new.replace(archive)
