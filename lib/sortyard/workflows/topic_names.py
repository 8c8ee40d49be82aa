"""Read the names that a librarian has given to topics."""

import re
from pathlib import PurePosixPath

from sortyard.errors import InputError
from sortyard.runtime.columns import col, find_columns
from sortyard.runtime.reading import read_side_table
from sortyard.settings.base import read_yaml
from sortyard.settings.cluster import ClusterSettings

_MOST = 100_000


def read_names(settings: ClusterSettings) -> dict[str, str]:
    """Names by topic id, from a YAML or JSON mapping or from a table. Rows with no name are skipped."""
    if settings.names is None:
        return {}
    is_mapping = PurePosixPath(settings.names).suffix.lower() in (".yaml", ".yml", ".json")
    pairs = read_yaml(settings.names).items() if is_mapping else _rows(settings)
    names: dict[str, str] = {}
    for topic, name in pairs:
        if not name or not str(name).strip():
            continue
        if not re.fullmatch(r"\s*[0-9]{1,9}(\.0)?\s*", topic or "") or not isinstance(name, str):
            raise InputError(
                f"{settings.names} gives {topic!r} the name {name!r}.",
                "Pair each topic's number with one name.",
            )
        if names.setdefault(str(int(float(topic))), name.strip()) != name.strip():
            raise InputError(f"{settings.names} has two names for topic {topic}.", "Keep one.")
    return names


def _rows(settings: ClusterSettings) -> list[tuple[str, str]]:
    frame = read_side_table(settings, settings.names).frame
    spelled = {name.strip().casefold() for name in frame.columns}
    key = next((name for name in ("cluster", "topic", "id") if name in spelled), "cluster")
    try:
        columns = find_columns(frame, [key, "name"])
    except InputError as error:
        raise InputError(f"{settings.names} cannot give --names.", str(error)) from None
    return [(row[0], row[1]) for row in frame.select(*(col(c).cast("string") for c in columns)).take(_MOST)]
