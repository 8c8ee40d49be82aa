"""Find the passages that documents share.

Once imported, this package hides the function `sortyard.reuse`, so it passes calls on to it.
"""

import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def _command() -> Callable[..., Any]:
    return sys.modules["sortyard"].__getattr__("reuse")


class _Package(ModuleType):
    def __call__(self, **given: Any) -> Any:
        return _command()(**given)

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(_command())


sys.modules[__name__].__class__ = _Package
