"""What the commands' settings share, and how a recipe and flags become one settings object."""

import codecs
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError

from sortyard.errors import SettingsError, suggestion

LARGEST_YAML, DEEPEST_YAML = 2_000_000, 20


def _names(value: Any) -> Any:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


def _path(value: Any) -> Any:
    return os.path.expanduser(value) if isinstance(value, str | os.PathLike) else value  # noqa: PTH111


def _source(value: Any) -> Any:
    value = _path(value)
    if (isinstance(value, str) and value) or type(value).__name__ == "DataFrame":
        return value
    raise ValueError("give a path, a table's name or a DataFrame")


def _encoding(name: Any) -> str:
    try:
        return codecs.lookup(str(name)).name
    except LookupError:
        raise ValueError("give one such as windows-1252") from None


Encoding = Annotated[str, PlainValidator(_encoding)]
Names = Annotated[list[str], BeforeValidator(_names)]
Uri = Annotated[str, BeforeValidator(_path), Field(min_length=1)]
LocalPath = Annotated[Path, BeforeValidator(_path)]
Source = Annotated[Any, PlainValidator(_source)]
Period = Annotated[str, Field(pattern=r"^\w([\w .:/-]*\w)?$", max_length=64, coerce_numbers_to_str=True)]
ModelName = Annotated[str, Field(pattern=r"^\w([\w .-]*\w)?$", max_length=200)]


def flag(name: str) -> str:
    """The command line's spelling of a setting."""
    return "--" + name.replace("_", "-")


def command_line(command: str, settings: Mapping[str, Any]) -> str:
    """What a user would type for these settings, without those that are empty."""
    values = {name: ",".join(v) if isinstance(v, list) else str(v) for name, v in settings.items() if v}
    joints = {name: "=" if value.startswith("-") else " " for name, value in values.items()}
    return " ".join(["sortyard", command, *(flag(n) + joints[n] + shlex.quote(v) for n, v in values.items())])


class Settings(BaseModel):
    """Settings of every command. A subclass's docstring is the command's help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    home: LocalPath = Field(Path(".sortyard"), description="folder of MLflow's store, reports and the log")
    seed: int = Field(0, ge=0, lt=2**31, description="seed of every random choice")
    report: LocalPath | None = Field(None, description="where to write the HTML report")
    overwrite: bool = Field(False, description="allow replacing something that exists")
    staging: Uri | None = Field(None, description="on a cluster, a folder that every machine can reach")

    @classmethod
    def gather(cls, given: Mapping[str, Any], config: str | Path | None = None) -> Self:
        """Lay the given values over a recipe's, and report all that is wrong with them at once."""
        try:
            return cls.model_validate({**(read_yaml(config) if config else {}), **given})
        except ValidationError as error:
            raise SettingsError("\n".join(cls._explain(fault) for fault in error.errors())) from None

    @classmethod
    def _explain(cls, fault: Mapping[str, Any]) -> str:
        message = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            return message
        name = str(fault["loc"][0])
        if fault["type"] == "missing":
            return f"{flag(name)} is needed: {cls.model_fields[name].description}."
        if fault["type"] == "extra_forbidden":
            return f"There is no setting {name!r}. {suggestion(name, cls.model_fields)}".strip()
        if fault["type"] == "string_pattern_mismatch":
            message = "use letters and digits, with dots, dashes or spaces between them"
        return f"{flag(name)} cannot be {fault['input']!r}: {message}."


class Reading(Settings):
    """Settings of a command that reads a table."""

    input: Source = Field(description="Delta, Parquet, CSV, JSON Lines, xlsx or ARFF; also a folder or glob")
    sheet: str | None = Field(None, description="the sheet to read, in a workbook with several")
    columns: Names | None = Field(None, description="column names, for a file with no header")
    encoding: Encoding | None = Field(None, description="the encoding of a text file that is not Unicode")
    rejects: Uri | None = Field(
        None, description="a CSV file for malformed rows, which otherwise stop the run"
    )


class Writing(Settings):
    """Settings of a command that writes a table."""

    output: Uri = Field(description="a Delta table, unless it ends in .parquet, .csv or .xlsx")


class _TextLoader(yaml.CBaseLoader):
    """PyYAML would keep the last of two equal keys, as when the dash between two rules is forgotten."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.YAMLError(f"the entry at line {node.start_mark.line + 1} has a name twice.")
        return mapping


def _check_extent(text: bytes) -> None:
    """Measure the size and depth that YAML would have with its aliases written out, building nothing."""
    anchors: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int]] = []
    size, depths = 0, [0]
    events: Any = yaml.parse(text, Loader=_TextLoader) if len(text) <= LARGEST_YAML else ()
    for event in events:
        extent = (0, 0)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            depths.append(0)
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            extent = anchors[anchor] = (size - start, depths.pop() + 1)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (len(event.value) + 1, 0)
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            extent = anchors.get(event.anchor, extent)
            size += extent[0]
        depths[-1] = max(depths[-1], extent[1])
        if len(depths) - 1 + depths[-1] > DEEPEST_YAML:
            raise yaml.YAMLError(f"it nests more than {DEEPEST_YAML} levels deep. Flatten it.")
        if size > LARGEST_YAML:
            break
    if max(size, len(text)) > LARGEST_YAML:
        raise yaml.YAMLError(
            f"it has more than {LARGEST_YAML:,} bytes, with aliases written out. Shorten it."
        )


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Read a YAML mapping with every value as text, so that `2027.10` and `no` stay as written."""
    try:
        with Path(path).open("rb") as stream:
            text = stream.read(LARGEST_YAML + 1)
        _check_extent(text)
        content = yaml.load(text, Loader=_TextLoader)
    except yaml.MarkedYAMLError as error:
        number = error.problem_mark.line if error.problem_mark else 0
        line = b"".join(text.splitlines()[number : number + 1]).decode(errors="replace")
        cause = f"Cannot read line {number + 1} of {path}, {line[:80]!r}: {error.problem}."
        raise SettingsError(cause, "Write `name: value`, with plain spaces and no tabs.") from None
    except (OSError, yaml.YAMLError) as error:
        raise SettingsError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict):
        raise SettingsError(f"{path} holds no settings.", "Write one `name: value` on each line.")
    return {name.replace("-", "_"): value for name, value in content.items()}
