"""ONNX graphs of transformers, written straight from their weights and quantised on the way."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8
FUSED = "com.microsoft"  # ONNX Runtime's own operators
EPSILON = 1e-6  # of every layer norm
HEAD_WIDTH = 64
# Processors without VNNI add two products of 8 bits in 16, which saturate unless weights have 7.
WEIGHT_STEPS = 63

Value = str  # the name of a node's output


class Affine(NamedTuple):
    """A linear layer, whose weight has the shape (outputs, inputs), or a layer norm."""

    weight: np.ndarray
    bias: np.ndarray


class Block(NamedTuple):
    """One layer of a transformer that normalises first."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    mlp_norm: Affine
    widen: Affine
    narrow: Affine


def quantised(rows: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows as int8 within ±`steps`, and the size of a step in each."""
    sizes = np.maximum(np.abs(rows).max(axis=1), 1e-12) / steps
    return np.rint(rows / sizes[:, None]).astype(np.int8), sizes


class Graph:
    """It takes one input at a time, so that no embedding depends on others in a batch."""

    def __init__(self, tokens: int, width: int) -> None:
        self.input: Value = "input"
        given = helper.make_tensor_value_info(self.input, TensorProto.FLOAT, [1, tokens, width])
        self._model = helper.make_model(
            helper.make_graph([], "tower", [given], []),
            opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(FUSED, 1)],
            ir_version=IR_VERSION,
        )

    def op(self, kind: str, *inputs: Value | np.ndarray, **attributes: Any) -> Value:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"{kind}{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def norm(self, x: Value, layer: Affine) -> Value:
        return self.op("LayerNormalization", x, *layer, epsilon=EPSILON)

    def linear(self, x: Value, layer: Affine) -> Value:
        return self.op("Add", self.op("MatMul", x, layer.weight.T), layer.bias)

    def quantised_linears(self, x: Value, *layers: Affine) -> list[Value]:
        """Each layer's output for `x`, multiplied in 8 bits.

        A few tokens have activations hundreds of times those of the rest. The runtime takes one
        range for all, which would leave the rest no steps, so each is scaled by its own peak first.
        """
        peaks = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        peaks = self.op("Max", peaks, np.array([EPSILON], np.float32))
        x = self.op("Mul", x, self.op("Reciprocal", peaks))
        outputs = []
        for layer in layers:
            weight, sizes = quantised(layer.weight, WEIGHT_STEPS)
            y = self.op("DynamicQuantizeMatMul", x, weight.T, sizes, domain=FUSED)
            outputs.append(self.op("Add", self.op("Mul", y, peaks), layer.bias))
        return outputs

    def attention(self, width: int, *queries_keys_values: Value | np.ndarray) -> Value:
        heads = width // HEAD_WIDTH
        return self.op("MultiHeadAttention", *queries_keys_values, num_heads=heads, domain=FUSED)

    def encoder(self, x: Value, blocks: Iterable[Block], gelu: str) -> Value:
        """`gelu` is "Gelu", or "FastGelu" for the approximation by tanh."""
        for block in blocks:
            y = self.norm(x, block.attention_norm)
            projected = self.quantised_linears(y, block.query, block.key, block.value)
            y = self.attention(len(block.query.bias), *projected)
            x = self.op("Add", x, *self.quantised_linears(y, block.mix))
            y = self.norm(x, block.mlp_norm)
            y = self.op(gelu, *self.quantised_linears(y, block.widen), domain=FUSED)
            x = self.op("Add", x, *self.quantised_linears(y, block.narrow))
        return x

    def token(self, x: Value, number: int) -> Value:
        return self.op("Gather", x, np.array([number], np.int64), axis=1)

    def finished(self, output: Value) -> np.ndarray:
        """The bytes of an ONNX file."""
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        self._model.graph.output.append(result)
        return np.frombuffer(self._model.SerializeToString(), np.uint8)

    def _constant(self, array: np.ndarray) -> Value:
        constants = self._model.graph.initializer
        constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
        return constants[-1].name
