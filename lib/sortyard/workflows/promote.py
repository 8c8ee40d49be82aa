"""Put a version of a model in use."""

from sortyard.errors import SettingsError
from sortyard.runtime.registry import find_version, put_in_use, version_in_use
from sortyard.runtime.tracking import recorded
from sortyard.settings.promote import PromoteSettings
from sortyard.summary import Summary


def run(settings: PromoteSettings) -> Summary:
    version = find_version(settings.home, settings.model)
    if settings.model == version.name:
        raise SettingsError(
            f"{version} is in use.", f"Name the version to promote, as {version.name}/NUMBER."
        )
    earlier = version_in_use(settings.home, version.name, version.kind)
    with recorded("promote", settings, previous=earlier) as record:
        put_in_use(settings.home, version)
    undo = [f"To go back: sortyard promote --model {earlier}"] if earlier and earlier != version else []
    return Summary(
        [f"{version} is in use.", *undo],
        {
            "model": version.name,
            "version": version.number,
            "previous_version": earlier and earlier.number,
            "run_id": record.id,
        },
        f"`sortyard score --model {version.name}` now uses it.",
    )
