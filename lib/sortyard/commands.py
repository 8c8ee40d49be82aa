"""The table of commands.

The command `review export` takes its settings from `settings.review_export.ReviewExportSettings` and
is done by `workflows.review_export.run`. Spark and MLflow are imported only when one runs.
"""

import inspect
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from sortyard.settings.base import Settings
from sortyard.summary import Summary

COMMANDS = (
    "demo",
    "ingest",
    "describe",
    "train",
    "evaluate",
    "score",
    "promote",
    "review export",
    "review import",
    "audit",
    "explain",
    "codes",
    "recode",
    "embed",
    "cluster",
    "reuse",
    "compare",
)
WITHOUT_SPARK = ("promote",)


def settings_of(command: str) -> type[Settings]:
    """The model that a command's flags, recipe and function come from."""
    module = import_module(f"sortyard.settings.{command.replace(' ', '_')}")
    return getattr(module, f"{command.title().replace(' ', '')}Settings")


def run(
    command: str, given: dict[str, Any], config: str | Path | None = None, alone: bool = False
) -> Summary:
    """Check the settings, then do the work. `alone` says that the process will do nothing else."""
    settings = settings_of(command).gather(given, config)
    import_module("sortyard.reports.page").check_report_path(settings)
    if alone and command not in WITHOUT_SPARK:
        import_module("sortyard.runtime.launching").launch_early(settings)
    return import_module("sortyard.workflows.execute").execute(command, settings)


def function(command: str) -> Callable[..., Summary]:
    """A command as a Python function, with a keyword argument for each setting."""

    def call(*, config: str | Path | None = None, **given: Any) -> Summary:
        return run(command, given, config)

    model = settings_of(command)
    arguments = [f"    {name}: {field.description}" for name, field in model.model_fields.items()]
    call.__name__ = call.__qualname__ = command.replace(" ", "_")
    call.__doc__ = "\n".join([f"{model.__doc__}\n\nArgs:", *arguments, "    config: a YAML recipe"])
    keyword, nothing = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
    parameters = [
        inspect.Parameter(name, keyword, default=nothing if field.is_required() else field.default)
        for name, field in model.model_fields.items()
    ]
    parameters.append(inspect.Parameter("config", keyword, default=None))
    vars(call)["__signature__"] = inspect.Signature(parameters, return_annotation=Summary)
    return call
