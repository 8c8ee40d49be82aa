"""Build the command line's parser from the settings models."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from sortyard.commands import COMMANDS, settings_of
from sortyard.settings.base import Reading, Settings, flag


def build_parser() -> ArgumentParser:
    """Flags that are not given stay absent, so a recipe can supply them."""
    parser = ArgumentParser(prog="sortyard", description="Classify and cluster large text tables.")
    branches = {"": parser.add_subparsers(required=True, metavar="COMMAND")}
    for command in COMMANDS:
        group, _, verb = command.rpartition(" ")
        if group not in branches:
            verbs = " or ".join(name.split()[1] for name in COMMANDS if name.startswith(f"{group} "))
            branches[group] = branches[""].add_parser(group, help=verbs).add_subparsers(required=True)
        model = settings_of(command)
        leaf = branches[group].add_parser(
            verb, help=model.__doc__, description=model.__doc__, usage="%(prog)s [flags]", allow_abbrev=False
        )
        leaf.set_defaults(command=command)
        _add_flags(leaf, model)
    return parser


def _add_flags(parser: ArgumentParser, model: type[Settings]) -> None:
    files, common = parser.add_argument_group("reading files"), parser.add_argument_group("every command")
    for name, field in model.model_fields.items():
        about_files = name in Reading.model_fields and name != "input"
        group = common if name in Settings.model_fields else files if about_files else parser
        group.add_argument(flag(name), default=SUPPRESS, **_options(field))
    common.add_argument("--config", metavar="FILE", help="a YAML recipe of these settings; flags win")
    common.add_argument("--json", action="store_true", help="print one JSON summary and nothing else")


def _options(field: FieldInfo) -> dict[str, Any]:
    text = (field.description or "").replace("%", "%%")
    if field.annotation is bool:
        return {"help": text, "action": BooleanOptionalAction}
    if field.is_required():
        text += " (needed)"
    elif field.default not in (None, []):
        text += f" (default: {field.default})"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    return {"help": text, "metavar": "|".join(map(str, choices)) or None}
