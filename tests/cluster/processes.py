"""Processes that can be killed whole, and machines made of namespaces."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

BARE_PYTHON = Path(sys.executable).resolve()
PATIENCE = 1800


def machine(own, *mounts, **variables):
    """What runs a command on a machine with only the system, Java, Python and these mounts. `own` is /tmp."""
    java = Path(shutil.which("java")).resolve().parents[1]
    system = ["/usr", "/etc", "/bin", "/lib", "/lib64", "/sys", sys.base_prefix, java]
    variables |= {"PATH": f"{java}/bin:{BARE_PYTHON.parent}:/usr/bin:/bin", "HOME": "/tmp"}
    return [
        *("bwrap", "--unshare-pid", "--die-with-parent", "--clearenv", "--dev", "/dev", "--proc", "/proc"),
        *("--bind", own, "/tmp", "--chdir", "/tmp"),
        *(part for path in system for part in ("--ro-bind-try", path, path)),
        *mounts,
        *(part for pair in variables.items() for part in ("--setenv", *pair)),
    ]


class Process(subprocess.Popen):
    """A process with its log in a file, and a group of its own so that its children die with it."""

    def __init__(self, command, log, env=(), **options):
        self.log = log
        with log.open("ab") as stream:
            options = {"stdout": stream, "stderr": stream, "cwd": log.parent, **options}
            env = {name: str(value) for name, value in (os.environ | dict(env)).items() if value is not None}
            super().__init__([*map(str, command)], env=env, process_group=0, **options)

    def kill(self):
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()

    def until(self, condition, what, pause=0.2):
        """Wait for something that this process must live to bring about."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.poll() is None, f"It ended before {what}:\n{self.log.read_text()[-6000:]}"
            assert time.monotonic() < deadline, f"Gave up waiting until {what}."
            time.sleep(pause)

    def result(self, status=0):
        """The lines of standard output, once the process has ended with this status."""
        output = self.communicate(timeout=PATIENCE)[0].decode()
        assert self.returncode == status, output[-6000:] + self.log.read_text()[-600:]
        return output.splitlines()
