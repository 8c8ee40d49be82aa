"""The `sortyard` command, which the scripts in jobs/ call too."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import rich

from sortyard import commands
from sortyard.cli.flags import build_parser
from sortyard.cli.output import plain, show
from sortyard.errors import SortyardError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status: 2 for a mistake that the user can put right."""
    given = vars(build_parser().parse_args(arguments))
    command, config, as_json = given.pop("command"), given.pop("config"), given.pop("json")
    try:
        with redirect_stdout(sys.stderr):
            summary = commands.run(command, given, config, alone=arguments is None)
    except SortyardError as error:
        print(plain(f"sortyard {command}: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    if as_json:
        print(json.dumps(dict(summary), default=str))
    else:
        show(summary)
    return 0


def job(command: str) -> int:
    """Run a command under spark-submit, which joins standard error to standard output."""
    if "--json" in sys.argv:
        rich.reconfigure(quiet=True)
    return main([*command.split(), *sys.argv[1:]])
