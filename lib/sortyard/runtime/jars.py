"""The jars that no wheel holds: fetched once into a cache, then used from the files.

The lists are complete and pinned, so nothing is resolved transitively. Spark NLP declares far more
(cloud stores, office formats, language-model runtimes) than its annotators here ever load.
"""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

from filelock import FileLock
from platformdirs import user_cache_path
from pyspark.find_spark_home import _find_spark_home

from sortyard.errors import SetupError, listing
from sortyard.runtime.java import find_java
from sortyard.runtime.progress import step

DELTA = (
    "io.delta:delta-spark_2.12:3.3.3",
    "io.delta:delta-storage:3.3.3",
)
SPARK_NLP = (
    "com.johnsnowlabs.nlp:spark-nlp_2.12:5.5.3",
    "com.typesafe:config:1.4.2",
    "com.amazonaws:aws-java-sdk-core:1.12.500",
    "com.amazonaws:aws-java-sdk-s3:1.12.500",
)
SPARK_NLP_ONNX = (  # its encoders mention TensorFlow's Java classes even when they run ONNX
    "com.microsoft.onnxruntime:onnxruntime:1.19.2",
    "org.tensorflow:tensorflow-core-api:0.4.2",
    "org.tensorflow:ndarray:0.3.3",
)
S3 = (  # Hadoop's connector, for a Spark that has none: give it to `spark-submit --jars`
    "org.apache.hadoop:hadoop-aws:3.3.4",
    "com.amazonaws:aws-java-sdk-core:1.12.500",
    "com.amazonaws:aws-java-sdk-s3:1.12.500",
    "com.amazonaws:aws-java-sdk-dynamodb:1.12.500",
)


def jar_folder() -> Path:
    """The cache of jars; on a machine with no internet, a copy of another machine's."""
    return Path(os.environ.get("SORTYARD_JARS") or user_cache_path("sortyard") / "jars").absolute()


def jar_files(coordinates: Sequence[str]) -> list[Path]:
    """Give the jars' paths, fetching those that the cache lacks."""
    folder = jar_folder()
    paths = {name: folder / "{1}-{2}.jar".format(*name.split(":")) for name in coordinates}
    if not all(path.exists() for path in paths.values()):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "fetch.lock"), step("Fetching jars, once"):
            _fetch([name for name, path in paths.items() if not path.exists()], folder)
    return list(paths.values())


def maven_mirror() -> str | None:
    """The mirror of Maven Central that this machine is set up with, if any."""
    if address := os.environ.get("DEFAULT_ARTIFACT_REPOSITORY"):
        return address
    maven_home = Path(os.environ.get("MAVEN_HOME") or os.environ.get("M2_HOME") or "/usr/share/maven")
    for settings in (Path.home() / ".m2/settings.xml", maven_home / "conf/settings.xml"):
        mirrors = ElementTree.parse(settings).iterfind(".//{*}mirror") if settings.exists() else ()
        for mirror in mirrors:
            covered = {name.strip() for name in mirror.findtext("{*}mirrorOf", "").split(",")}
            if covered & {"*", "external:*", "central"} and "!central" not in covered:
                return mirror.findtext("{*}url", "").strip()
    return None


def _fetch(coordinates: list[str], folder: Path) -> None:
    """Let Spark's own Ivy download and verify the jars; only whole ones reach the cache."""
    mirror = maven_mirror()
    root = f"root={quoteattr(mirror)}" if mirror else ""
    needs = "".join(
        '<dependency org="{}" name="{}" rev="{}"/>'.format(*name.split(":")) for name in coordinates
    )
    ivy = next(Path(_find_spark_home(), "jars").glob("ivy-*.jar"))
    with tempfile.TemporaryDirectory(dir=folder) as work:
        Path(work, "settings.xml").write_text(
            '<ivysettings><settings defaultResolver="maven"/><resolvers>'
            f'<ibiblio name="maven" m2compatible="true" usepoms="false" {root}/></resolvers></ivysettings>'
        )
        Path(work, "ivy.xml").write_text(
            '<ivy-module version="2.0"><info organisation="sortyard" module="jars"/>'
            f"<dependencies>{needs}</dependencies></ivy-module>"
        )
        options = "-settings settings.xml -ivy ivy.xml -cache cache -retrieve [artifact]-[revision].[ext]"
        command = [find_java(), "-jar", str(ivy), *options.split()]
        if subprocess.run(command, cwd=work, capture_output=True, check=False).returncode:
            raise SetupError(
                f"These jars are not in {folder} and could not be fetched: {listing(coordinates)}.",
                "Set DEFAULT_ARTIFACT_REPOSITORY to a Maven mirror that this machine reaches, or copy "
                "the folder from a machine that has them and set SORTYARD_JARS to the copy.",
            )
        for jar in Path(work).glob("*.jar"):
            jar.replace(folder / jar.name)
