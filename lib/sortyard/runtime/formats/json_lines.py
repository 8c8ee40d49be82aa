"""Read JSON Lines, or a file of one JSON array."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from py4j.protocol import Py4JJavaError
from pyspark.errors import SparkRuntimeException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.runtime.columns import col
from sortyard.runtime.faults import refuse
from sortyard.runtime.files import Location
from sortyard.runtime.formats.columnar import FOLDER_TYPES, folder_reader
from sortyard.runtime.formats.decoding import decoded, encoding_of
from sortyard.runtime.formats.left_out import reject, work_folder, written
from sortyard.runtime.formats.limits import MOST_CHARACTERS, within
from sortyard.runtime.session import configured, jvm
from sortyard.settings.base import Reading

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_ENDS_IN_ZERO = r"\d++\.\d++(?<=\d0)(?![eE])"
# From the last match, over whole strings and other numbers, to a field's number such as 10.10.
_TO_CODE = rf'\G((?:{_STRING}|[^":]++|:(?!\s*+-?{_ENDS_IN_ZERO}))*+:\s*+)(-?{_ENDS_IN_ZERO})'
_TWO_OBJECTS = rf'^(?:{_STRING}|[^"}}]++|\}}(?!\s*+\{{))*+\}}'
_BEFORE_OBJECT = re.compile(r"\s*[\[,]\s*(?=\{)")


def read_json(places: list[Location], options: Reading) -> Iterator[DataFrame]:
    """Spark reads plain lines. Anything else goes line by line through the driver, which names a fault."""
    for place in places:
        first, frame = next(place.files()), None
        with configured(FOLDER_TYPES, "false"):
            if encoding_of(first, options).startswith("utf-8") and not _is_array(first, options):
                with suppress(Py4JJavaError, SparkRuntimeException):
                    frame = _read(place)
            if frame is None:
                frame = _read(_mended(place, options))
        yield frame


def _read(place: Location) -> DataFrame:
    """A field with a number such as 10.10 becomes text. Of two objects on a line, Spark would drop one."""
    lines, line = folder_reader(place).text(place.pattern), F.col("value")
    glued = line.rlike(r"\}\s*\{") & line.rlike(_TWO_OBJECTS)
    is_coded = line.rlike(r"\.\d+0\b") & line.rlike(_TO_CODE)
    coded = lines.agg(F.bool_or(F.when(glued, refuse(line)).otherwise(is_coded))).collect()[0][0]
    if not coded:
        return folder_reader(place).json(place.pattern, mode="FAILFAST")
    spark = SparkSession.active()
    lines = lines.withColumn(
        "value", F.regexp_replace(F.regexp_replace(line, "^\ufeff", ""), _TO_CODE, '$1"$2"')
    )
    lines = lines.where(line.rlike(r"\S"))
    texts = getattr(lines.select("value")._jdf, "as")(jvm().org.apache.spark.sql.Encoders.STRING())
    schema = DataFrame(spark.read.option("mode", "FAILFAST")._jreader.json(texts), spark).schema
    return lines.select(F.inline(F.array(F.from_json(line, schema))), *map(col, lines.columns[1:]))


def _is_array(file: Location, options: Reading) -> bool:
    with decoded(file, encoding_of(file, options)) as text:
        return text.read(1000).lstrip().startswith("[")


def _mended(place: Location, options: Reading) -> Location:
    """A copy in UTF-8 with one object on each line, in the same subfolders."""
    folder = work_folder(options)
    for number, file in enumerate(place.files()):
        folders = file.uri.split("/")[place.uri.count("/") + 1 : -1]
        with written(folder / "/".join([*folders, f"{number}.jsonl"])) as copy:
            copy.writelines(f"{record}\n" for record in _objects(file, options))
    return folder


def _objects(file: Location, options: Reading) -> Iterator[str]:
    with decoded(file, encoding_of(file, options)) as text:
        if _is_array(file, options):
            whole = text.read(MOST_CHARACTERS + 1)
            within(len(whole), MOST_CHARACTERS, "characters", file.name)
            yield from _items(file, whole)
            return
        for number, line in enumerate(text, 1):
            try:
                if line.strip() and not isinstance(json.loads(line), dict):
                    raise ValueError("it is no object")
            except (ValueError, RecursionError) as error:
                reason = f"it is not JSON ({error.msg})" if isinstance(error, json.JSONDecodeError) else error
                reject(file, number, str(reason), line, "Put one JSON object on each line")
            else:
                yield line.strip()


def _items(file: Location, array: str) -> Iterator[str]:
    """An array's objects as they are written, so that their numbers keep their digits."""
    at, read = array.index("["), json.JSONDecoder().raw_decode
    try:
        while gap := _BEFORE_OBJECT.match(array, at):
            _, at = read(array, gap.end())
            yield re.sub(r"[\r\n]", " ", array[gap.end() : at])
        if not re.fullmatch(r"\[?\s*\]", array[at:].strip()):
            raise json.JSONDecodeError("Expecting an object", array, at)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is no JSON array of objects: {error}.", "Mend it.") from None
