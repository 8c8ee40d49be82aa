"""Run a command as a user does, and measure it with all its processes: the driver, Java and the workers."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from sortyard.settings.base import flag

INTERFACES = ("command", "python", "spark-submit")
BIN, JOBS = Path(sys.executable).parent, Path(__file__).absolute().parents[1] / "jobs"
ENVIRONMENT = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "SPARK_LOCAL_IP": "127.0.0.1"}


@dataclass(frozen=True)
class Measured:
    summary: dict[str, Any]
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_bytes / 1e9:.2f} GB at the peak"


def line_of(command: str, through: str, settings: dict[str, Any]) -> list[str | Path]:
    """What runs a command through one of the `INTERFACES`, and prints its summary as JSON."""
    name, texts = command.replace(" ", "_"), {name: str(value) for name, value in settings.items()}
    flags = [*(part for name, value in texts.items() for part in (flag(name), value)), "--json"]
    if through == "python":
        call = f"print(json.dumps(dict(sortyard.{name}(**{texts})), default=str))"
        return [sys.executable, "-c", f"import json, sortyard; {call}"]
    if through == "spark-submit":
        return [BIN / "spark-submit", "--driver-memory", "4g", JOBS / f"{name}.py", *flags]
    return [BIN / "sortyard", *command.split(), *flags]


def measure(command: str, through: str = "command", **settings: Any) -> Measured:
    """Memory is the sum of the resident sizes, looked at five times a second."""
    line, started, peak = line_of(command, through, settings), time.perf_counter(), 0
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(line, stdout=output, env=ENVIRONMENT) as process,
    ):
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                top = psutil.Process(process.pid)
                family = (top, *top.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, line)
        output.seek(0)
        return Measured(json.load(output), time.perf_counter() - started, peak)
