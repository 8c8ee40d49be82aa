"""Spare a Python worker the fixed costs that PySpark gives every task, which exceed a short task's work."""

import gc
import sys
from functools import cache
from zipimport import zipimporter


def settle() -> None:
    """Call this in a task whose modules are imported.

    Before each task PySpark has every cached zip importer read its archive's directory again, and after
    each it collects garbage among all the objects that Numba and pandas loaded. An importer that is
    dropped is made again when an import needs it.
    """
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimporter):
            del sys.path_importer_cache[path]
    _freeze()


@cache
def _freeze() -> None:
    gc.collect()
    gc.freeze()
