"""Run a command as a user does, and measure it with all its processes: the driver, Java and the workers."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from sortyard.settings.base import flag


@dataclass(frozen=True)
class Measured:
    summary: dict[str, Any]
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_bytes / 1e9:.2f} GB at the peak"


def measure(command: str, **settings: Any) -> Measured:
    """Memory is the sum of the resident sizes, looked at five times a second."""
    flags = [part for name, value in settings.items() for part in (flag(name), str(value))]
    line = [str(Path(sys.executable).with_name("sortyard")), *command.split(), *flags, "--json"]
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output, psutil.Popen(line, stdout=output) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, line)
        output.seek(0)
        return Measured(json.load(output), time.perf_counter() - started, peak)
