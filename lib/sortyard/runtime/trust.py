"""What a stored model may hold. Spark loads any class that a model's files name, so check them first."""

import json
import re
from contextlib import closing
from importlib import import_module
from pathlib import Path

from py4j.protocol import Py4JJavaError

from sortyard.errors import ModelError, listing
from sortyard.runtime.files import Location
from sortyard.runtime.session import jvm, session
from sortyard.runtime.stages import Stage

SPARK_NLP = "com.johnsnowlabs.nlp."
THEIR_STAGES = re.compile(
    r"(pyspark\.ml\.pipeline|org\.apache\.spark\.ml)\.PipelineModel"
    r"|org\.apache\.spark\.ml\.(feature|classification|regression|clustering)\.(?!SQLTransformer|\w*LDA)\w+"
    r"|com\.johnsnowlabs\.nlp\.(DocumentAssembler|Finisher)"
    r"|com\.johnsnowlabs\.nlp\.annotators\.(TokenizerModel|NormalizerModel|StopWordsCleaner|Stemmer)"
)
JAVA_CLASSES = (  # Spark NLP keeps a tokenizer's patterns as serialised Java objects
    "com.johnsnowlabs.nlp.util.regex.*",
    "com.johnsnowlabs.nlp.util.io.MatchStrategy$",
    "java.lang.Integer",
    "java.lang.Number",
    "java.lang.Object",
    "java.lang.invoke.SerializedLambda",
    "java.util.regex.Pattern",
    "scala.Enumeration*",
    "scala.collection.immutable.$colon$colon",
    "scala.collection.immutable.List*",
    "scala.collection.immutable.Nil$",
    "scala.collection.mutable.HashMap",
    "scala.util.matching.Regex",
)


def check_model(folder: Path, name: str, home: Path) -> bool:
    """Refuse a model that could run code as it loads, and say whether all its stages are Sortyard's.

    Spark is left running, with the jars that the model needs.
    """
    found = {path: path.relative_to(folder) for path in folder.rglob("*")}
    read = [path for path in found if path.is_file() and not path.name.startswith((".", "_"))]
    try:
        stages = [json.loads(file.read_bytes()) for file in read if "metadata" in found[file].parts]
        classes = {stage["class"] for stage in stages}
        uids = [uid for stage in stages for uid in stage["paramMap"].get("stageUids", ())]
    except (ValueError, KeyError, TypeError):
        raise ModelError(f"The files of {name} in {folder} are damaged.", "Restore them.") from None
    if not classes:
        raise ModelError(f"The files of {name} are missing from {folder}.", "Restore them.")
    foreign = [each for each in classes if not (THEIR_STAGES.fullmatch(each) or _is_our_stage(each))]
    foreign += [uid for uid in uids if not re.fullmatch(r"\w+", uid)]  # a uid is part of a path
    foreign += [str(inner) for path, inner in found.items() if path.is_symlink()]
    if not foreign:
        session(home, nlp=any(each.startswith(SPARK_NLP) for each in classes))
        foreign = [str(found[file]) for file in read if "fields" in found[file].parts and not _is_data(file)]
    if foreign:
        raise ModelError(f"{name} holds what Sortyard will not load: {listing(sorted(foreign))}.")
    return all(each.startswith(("sortyard.", "pyspark.")) for each in classes)


def _is_our_stage(name: str) -> bool:
    if not (parts := re.fullmatch(r"(sortyard(?:\.\w+)+)\.(\w+)", name)):
        return False
    try:
        found = getattr(import_module(parts[1]), parts[2], None)
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("sortyard"):
            raise
        return False
    return isinstance(found, type) and issubclass(found, Stage)


def _is_data(file: Path) -> bool:
    """Whether a file of Java objects can be read when only `JAVA_CLASSES` are allowed."""
    java, place = jvm(), Location(str(file.absolute()))
    hadoop, loader = java.org.apache.hadoop.io, java.Thread.currentThread().getContextClassLoader()
    allowed = java.java.io.ObjectInputFilter.Config.createFilter(";".join([*JAVA_CLASSES, "!*"]))
    record = hadoop.BytesWritable()
    try:
        with closing(hadoop.SequenceFile.Reader(place.system, place.path, place.system.getConf())) as reader:
            while reader.next(hadoop.NullWritable.get(), record):
                content = java.java.io.ByteArrayInputStream(record.getBytes())
                objects = java.org.apache.commons.io.input.ClassLoaderObjectInputStream(loader, content)
                objects.setObjectInputFilter(allowed)
                objects.readObject()
    except Py4JJavaError:
        return False
    return True
