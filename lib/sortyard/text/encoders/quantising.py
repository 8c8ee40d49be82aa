"""Rewrite an encoder's graph so that its products with weights are of 8-bit integers.

The scales are fixed beforehand, on random tokens. So they hold nothing of a user's texts, and a text's
vector does not depend on the others.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from tokenizers import Tokenizer

from sortyard.text.encoders.graph import Nodes
from sortyard.text.encoders.inference import compiled, run

_LENGTHS = (1, 2, 4, 8, 16, 32, 64, 128, 254)
_TOKENS_OF_A_LENGTH = 256
_MARGIN = 1.25
_FLOORS = (1, 1.25, 1.5, 2, 3, 4)


def probes(tokenizer: Tokenizer, longest: int, seed: int) -> list[np.ndarray]:
    """Batches of random windows. Every other one leans to low ids, which are the common tokens."""
    random, (first, last) = np.random.default_rng(seed), tokenizer.encode("").ids
    batches = []
    for length in np.minimum(_LENGTHS, longest - 2):
        rows = int(np.clip(_TOKENS_OF_A_LENGTH // length, 2, 64))
        shares = random.random((rows, length)) ** np.resize([1, 3], (rows, 1))
        ids = (shares * tokenizer.get_vocab_size()).astype(np.int64)
        batches.append(np.pad(ids, [(0, 0), (1, 1)], constant_values=[(0, 0), (first, last)]))
    return batches


def quantised(source: Path, batches: Sequence[np.ndarray]) -> onnx.ModelProto:
    """The graph in `source`, with each input of a dense layer in bytes that span its values on `batches`."""
    model = onnx.load(source)
    graph, written = model.graph, Nodes("int8_")
    constants = {each.name: each for each in graph.initializer if len(each.dims) == 2}
    dense = {node.output[0] for node in graph.node if node.op_type == "MatMul" and node.input[1] in constants}
    readers: dict[str, dict[str, TensorProto]] = defaultdict(dict)
    for node in graph.node:
        if node.output[0] in dense:
            readers[node.input[0]][node.output[0]] = constants[node.input[1]]
    values = _values(source, list(readers), batches)
    for node in graph.node:
        if node.output[0] not in dense:
            written.nodes.append(node)
        elif (name := node.input[0]) in values:
            layers = {output: numpy_helper.to_array(matrix) for output, matrix in readers[name].items()}
            _write_layers(written, name, np.concatenate(values.pop(name)), layers)
    earlier, used = len(graph.node), {name for node in written.nodes for name in node.input}
    graph.node.extend(written.nodes)
    del graph.node[:earlier]
    for at in reversed(range(len(graph.initializer))):  # in place, as a copy would double the memory
        if graph.initializer[at].name not in used:
            del graph.initializer[at]
    graph.initializer.extend(written.constants)
    return model


def agreement(one: Path, other: Path, batches: Sequence[np.ndarray]) -> float:
    """The mean cosine between two graphs' vectors."""
    requests = (compiled(path) for path in (one, other))
    left, right = (np.vstack([run(request, ids)[0] for ids in batches]) for request in requests)
    lengths = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    return float(np.mean((left * right).sum(axis=1) / lengths))


def _values(source: Path, names: list[str], batches: Sequence[np.ndarray]) -> dict[str, list[np.ndarray]]:
    """What the named tensors hold: for each batch, a row for each token."""
    request = compiled(source, names)
    found = [run(request, ids)[1:] for ids in batches]
    return {
        name: [each[at].reshape(-1, each[at].shape[-1]) for each in found] for at, name in enumerate(names)
    }


def _write_layers(written: Nodes, name: str, values: np.ndarray, layers: dict[str, np.ndarray]) -> None:
    """Turn the tensor `name` into bytes, and write its product with each matrix under that matrix's key."""
    steps, mean = _steps(values, np.hstack(list(layers.values()))), values.mean(axis=0)
    middles = (values.min(axis=0) + values.max(axis=0)) / 2
    lows = np.maximum(middles - 127.5 * steps, _MARGIN * min(values.min(), 0))  # GELU is hardly ever negative
    counted = written.op("Add", written.op("Mul", name, 1 / steps), -lows / steps)
    unsigned = (np.float32(1), np.uint8(0))
    levels = written.op("DequantizeLinear", written.op("QuantizeLinear", counted, *unsigned), *unsigned)
    for output, weights in layers.items():
        scaled = weights * steps[:, None]
        scales = np.maximum(np.abs(scaled).max(axis=0), 1e-20) / 127
        whole = np.round(scaled / scales)
        matrix = written.op("DequantizeLinear", whole.astype(np.int8), np.float32(1))
        product = written.op("Mul", written.op("MatMul", levels, matrix), scales)
        # The shift makes the product exact for the mean token, however the weights were rounded.
        written.op("Add", product, mean @ weights - (mean - lows) / steps @ whole * scales)
        written.nodes[-1].output[0] = output


def _steps(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The width of a level in each channel.

    A channel's step is multiplied into its weights, so a few wide channels leave the others' weights
    little room. Widening the narrow ones evens that out; the floor with the least expected error is taken.
    """
    finest, variances = _MARGIN * np.ptp(values, axis=0) / 255 + 1e-9, values.var(axis=0)

    def error(steps: np.ndarray) -> float:
        scaled = np.square(weights * steps[:, None])
        return float(scaled.sum() + scaled.max(axis=0).sum() / 127**2 * (variances / steps**2).sum())

    return min((np.maximum(finest, floor * np.median(finest)) for floor in _FLOORS), key=error)
