"""Run an encoder with OpenVINO, inside a Spark task."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pyspark import SparkFiles, TaskContext

from sortyard.text.encoders.windows import Windows, in_groups, pool
from sortyard.text.vectors import Vectors

_TOKENS_IN_BATCH = 512


def encode(graph_file: str, windows: Windows, texts: Sequence[str | None]) -> Vectors:
    """One vector for each text, or None where it has no token."""
    vectors: list[np.ndarray | None] = []
    for group in in_groups(texts):
        by_length = defaultdict(list)
        for owner, ids in windows.ids(group):
            by_length[len(ids)].append((owner, ids))
        # A batch holds windows of one length. With no padding, no work is wasted and no text
        # has any effect on its neighbours.
        owners, tokens, pooled = [], [], []
        for length, members in by_length.items():
            owners += [owner for owner, _ in members]
            tokens += [length - 2] * len(members)
            batch, size = np.array([ids for _, ids in members]), max(1, _TOKENS_IN_BATCH // length)
            request = _request(graph_file)
            pooled += [run(request, batch[at : at + size])[0] for at in range(0, len(batch), size)]
        vectors += pool(np.concatenate(pooled), owners, tokens, len(group)) if pooled else [None] * len(group)
    return vectors


def run(request: Any, ids: np.ndarray) -> tuple[np.ndarray, ...]:
    """A compiled graph's outputs for a batch of windows."""
    feeds = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return request.infer(feeds).to_tuple()


def compiled(graph: Path, shown: Sequence[str] = ()) -> Any:
    """Compile an ONNX graph, in bfloat16 where the processor has it. `shown` tensors become outputs too."""
    core, task = openvino_core(), TaskContext.get()
    has_bfloat16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    options = {
        "INFERENCE_PRECISION_HINT": "bf16" if has_bfloat16 else "f32",
        "INFERENCE_NUM_THREADS": task.cpus() if task else 1,
        "ENABLE_CPU_PINNING": False,
    }
    model = core.read_model(graph)
    model.add_outputs(list(shown))
    return core.compile_model(model, "CPU", options).create_infer_request()


def openvino_core() -> Any:
    """Importing OpenVINO sends a usage event, unless its telemetry package cannot be imported."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino.Core()


@lru_cache(maxsize=1)
def _request(graph_file: str) -> Any:
    """Compile the graph once for each worker. The file is named after its content."""
    return compiled(Path(SparkFiles.get(graph_file)))
