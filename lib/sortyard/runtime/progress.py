"""Show on standard error what a command is doing, and how far Spark has got with it."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark import SparkContext
from rich import get_console
from rich.console import Console
from rich.text import Text


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step, and keep reporting while it lasts: in place on a terminal, by lines in a log."""
    console = Console(stderr=True, highlight=False, markup=False, quiet=get_console().quiet)
    started, done = time.monotonic(), threading.Event()

    def report() -> None:
        while not done.wait(0.5 if console.is_terminal else 15):
            line = Text(f"{title}: {time.monotonic() - started:.0f} s{_tasks()}")
            (status.update if console.is_terminal else console.print)(line)

    console.print(title, style="dim")
    with console.status(Text(title)) as status:
        reporter = threading.Thread(target=report, daemon=True)
        reporter.start()
        try:
            yield
        finally:
            done.set()
            reporter.join()


def _tasks() -> str:
    context = SparkContext._active_spark_context
    if context is None or getattr(context, "_jsc", None) is None:  # it is starting, or has stopped
        return ""
    tracker = context.statusTracker()
    stages = [info for stage in tracker.getActiveStageIds() if (info := tracker.getStageInfo(stage))]
    finished, total = sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)
    return f", {finished} of {total} Spark tasks done" if total else ""
