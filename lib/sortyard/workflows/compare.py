"""Compare learners, or with no label clusterings."""

from importlib import import_module

from sortyard.settings.compare import CompareSettings
from sortyard.summary import Summary


def run(settings: CompareSettings) -> Summary:
    workflow = "compare_learners" if settings.label else "compare_clusterings"
    return import_module(f"sortyard.workflows.{workflow}").run(settings)
