"""Run several command lines in one Spark application, with a fault at a chosen moment if asked.

`die-between`: the driver is killed after the first of a run's commits.
`meet-at-start FOLDER`, `meet-at-commit FOLDER`: two drivers wait there for each other, and retry if refused.
`linger`: the driver stays when it is done, to be killed.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

import rich

import sortyard
from sortyard.cli.main import main
from sortyard.runtime import together
from sortyard.runtime.transaction import Transaction

commands, (fault, _, folder) = json.loads(sys.argv[1]), sys.argv[2].partition(" ")
prepare, committing = Transaction.prepare, together.committing


def meet():
    Path(folder, str(os.getpid())).touch()
    while len(list(Path(folder).iterdir())) < 2:
        time.sleep(0.01)


def die_at_output(self, *arguments, **options):
    prepared = prepare(self, *arguments, **options)
    if self.location.name == "ledger":
        return prepared
    return together.Prepared(**vars(prepared) | {"commit": lambda: os.killpg(0, signal.SIGKILL)})


rich.reconfigure(quiet=True)
if fault == "die-between":
    Transaction.prepare = die_at_output
if fault == "meet-at-commit":
    together.committing = lambda *tables: meet() or committing(*tables)
if fault == "meet-at-start":
    sortyard.session()
    meet()
for command in commands:
    if (status := main(command)) == 2 and fault.startswith("meet"):
        status = main(command)
    if status:
        sys.exit(status)
if fault == "linger":
    signal.pause()
