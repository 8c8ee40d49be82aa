"""Writes a transformer encoder as an ONNX graph straight from its safetensors weights.

Exporters need PyTorch, and many hub repositories hold no ONNX file. Every engine runs this graph.
"""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (lets NumPy read bfloat16 checkpoints)
import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from sortyard.text.encoders.architectures import ARCHITECTURES

# Spark NLP feeds these inputs and reads a text's vector from an output of this name.
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
OUTPUT = "last_hidden_state"
_WORDS = "embeddings.word_embeddings.weight"
_FEWEST_WORDS = 30_522  # Spark NLP warms every graph up with ids from the English BERT vocabulary
_RELATIVE = "encoder.relative_attention_bias.weight"


def build_graph(weights: Path, config: dict[str, Any]) -> onnx.ModelProto:
    """The network from token ids to their states. It has no mask, so a batch must have no padding."""
    builder = _Builder(read_weights(weights), config)
    output = helper.make_tensor_value_info(builder.encode(), TensorProto.FLOAT, None)
    graph = helper.make_graph(builder.nodes, "encoder", [], [output], builder.constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def add_pooling(model: onnx.ModelProto, pooling: str) -> None:
    """Make any encoder's graph take `INPUTS` and give one vector for each text: "mean" or "cls"."""
    graph = model.graph
    declared, states = {each.name for each in graph.input}, graph.output[0].name
    graph.input.extend(
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"])
        for name in INPUTS
        if name not in declared
    )
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = ["token_states" if name == states else name for name in names]
    if pooling == "cls":
        graph.initializer.append(numpy_helper.from_array(np.array(0), "first_token"))
        graph.node.append(helper.make_node("Gather", ["token_states", "first_token"], [OUTPUT], axis=1))
    elif next(each.version for each in model.opset_import if not each.domain) < 18:
        graph.node.append(helper.make_node("ReduceMean", ["token_states"], [OUTPUT], axes=[1], keepdims=0))
    else:
        graph.initializer.append(numpy_helper.from_array(np.array([1]), "token_axis"))
        graph.node.append(
            helper.make_node("ReduceMean", ["token_states", "token_axis"], [OUTPUT], keepdims=0)
        )
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["batch", "width"]))


def read_weights(path: Path) -> dict[str, NDArray[np.float32]]:
    """Load tensors under a bare encoder's names, whichever task head the checkpoint has."""
    tensors = load_file(path)
    prefix = next((name.removesuffix(_WORDS) for name in tensors if name.endswith(_WORDS)), "")
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): tensor.astype(
            np.float32, copy=False
        )
        for name, tensor in tensors.items()
    }


def _distance_buckets(positions: int, buckets: int, reach: int = 128) -> NDArray[np.int64]:
    """MPNet's bucket for each pair of positions: exact when near, logarithmic when far."""
    offset = np.arange(positions)[None, :] - np.arange(positions)[:, None]
    distance, half = np.abs(offset), buckets // 2
    exact = half // 2
    growth = np.log(np.maximum(distance, exact) / exact) / np.log(reach / exact)
    far = np.minimum(exact + (growth * (half - exact) + 1e-6).astype(np.int64), half - 1)
    return np.where(distance < exact, distance, far) + half * (offset > 0)


class Nodes:
    """A graph's nodes and constants, as they are written. `prefix` starts each of their names."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Append a node and return its output's name. An input that is no name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{self.prefix}{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], name=output, **attributes))
        return output

    def _constant(self, value: ArrayLike) -> str:
        name = f"{self.prefix}constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class _Builder(Nodes):
    def __init__(self, weights: dict[str, NDArray[np.float32]], config: dict[str, Any]) -> None:
        super().__init__()
        self.weights = weights
        self.names = ARCHITECTURES[config["model_type"]]
        self.layers: int = config[self.names.layers_key]
        self.heads: int = config[self.names.heads_key]
        self.epsilon: float = config.get("layer_norm_eps", 1e-12)
        self.width: int = weights[_WORDS].shape[1]

    def encode(self) -> str:
        length = self.op("Shape", "input_ids", start=1, end=2)
        states = self._embeddings(length)
        bias = self._distance_bias(length) if _RELATIVE in self.weights else None
        for number in range(self.layers):
            layer = self.names.layer.format(number)
            attended = self._dense(self._attention(states, layer, bias), layer + self.names.attention_output)
            states = self._norm(self.op("Add", attended, states), layer + self.names.attention_norm)
            inner = self.op("Gelu", self._dense(states, layer + self.names.expand))
            mixed = self._dense(inner, layer + self.names.contract)
            states = self._norm(self.op("Add", mixed, states), layer + self.names.output_norm)
        return states

    def _embeddings(self, length: str) -> str:
        table = self.weights["embeddings.position_embeddings.weight"][self.names.first_position :]
        if (segments := self.weights.get("embeddings.token_type_embeddings.weight")) is not None:
            table = table + segments[0]
        spare = max(0, _FEWEST_WORDS - len(self.weights[_WORDS]))
        words = self.op("Gather", np.pad(self.weights[_WORDS], [(0, spare), (0, 0)]), "input_ids")
        positions = self.op("Slice", table, [0], length, [0])
        return self._norm(self.op("Add", words, positions), "embeddings.LayerNorm")

    def _distance_bias(self, length: str) -> str:
        by_bucket = self.weights[_RELATIVE]
        positions = len(self.weights["embeddings.position_embeddings.weight"])
        table = by_bucket[_distance_buckets(positions, len(by_bucket))].transpose(2, 0, 1)[None]
        return self.op("Slice", table, [0, 0], self.op("Concat", length, length, axis=0), [2, 3])

    def _attention(self, states: str, layer: str, bias: str | None) -> str:
        size = self.width // self.heads

        def by_head(name: str, order: list[int], scale: float = 1) -> str:
            split = self.op("Reshape", self._dense(states, layer + name, scale), [0, 0, self.heads, size])
            return self.op("Transpose", split, perm=order)

        queries = by_head(self.names.query, [0, 2, 1, 3], size**-0.5)
        scores = self.op("MatMul", queries, by_head(self.names.key, [0, 2, 3, 1]))
        if bias:
            scores = self.op("Add", scores, bias)
        mixed = self.op(
            "MatMul", self.op("Softmax", scores, axis=-1), by_head(self.names.value, [0, 2, 1, 3])
        )
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, self.width])

    def _dense(self, states: str, name: str, scale: float = 1) -> str:
        product = self.op("MatMul", states, self.weights[f"{name}.weight"].T * scale)
        return self.op("Add", product, self.weights[f"{name}.bias"] * scale)

    def _norm(self, states: str, name: str) -> str:
        gain, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", states, gain, shift, epsilon=self.epsilon)
