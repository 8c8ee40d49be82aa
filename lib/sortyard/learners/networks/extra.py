"""Say how to install what the networks need, without importing it."""

from importlib.util import find_spec

from sortyard.errors import SetupError


def require(kind: str) -> None:
    needed = ("torch", "transformers") if kind == "tuned-encoder" else ("torch",)
    if missing := [name for name in needed if find_spec(name) is None]:
        raise SetupError(
            f"The learner {kind} needs {' and '.join(missing)}, from the extra `neural`.",
            'In Sortyard\'s clone, with its environment active, run: pip install ".[neural]"',
        )
