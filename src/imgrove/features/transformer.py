"""Builds a pre-norm transformer encoder as an ONNX graph, from plain weight arrays."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from imgrove.base.arrays import Floats

RUNTIME_DOMAIN = "com.microsoft"  # ONNX Runtime's fused operators

# The two 8-bit forms hold the same integers and give the same products, at different speeds.
Precision = Literal["float32", "float16", "int8", "uint8"]


class Linear(NamedTuple):
    """The map x @ weight + bias, with `weight` of shape (inputs, outputs)."""

    weight: Floats
    bias: Floats

    def then_scaled(self, scale: Floats) -> "Linear":
        return Linear(self.weight * scale, self.bias * scale)


class Norm(NamedTuple):
    scale: Floats
    shift: Floats


class Perceptron(NamedTuple):
    norm: Norm
    expand: Linear
    contract: Linear


class Weights(NamedTuple):
    """The tensors under one prefix of a checkpoint in PyTorch's layout."""

    read: Callable[[str], Floats]
    prefix: str = ""

    def under(self, name: str) -> "Weights":
        return Weights(self.read, f"{self.prefix}{name}.")

    def tensor(self, name: str) -> Floats:
        return self.read(self.prefix + name)

    def linear(self, name: str) -> Linear:
        return Linear(self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def norm(self, name: str) -> Norm:
        return Norm(self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias"))

    def patch_projection(self, name: str, mean: Floats, spread: Floats) -> Linear:
        """A patch convolution as a product, with the normalising of raw pixels folded in."""
        filters = self.tensor(f"{name}.weight").transpose(2, 3, 1, 0) / spread[:, None]
        bias = self.tensor(f"{name}.bias") - (filters * mean[:, None]).sum(axis=(0, 1, 2))
        return Linear(filters.reshape(-1, len(bias)), bias)


class Block(NamedTuple):
    """One layer: attention and a perceptron, each behind a norm and beside a shortcut."""

    attention_norm: Norm
    query: Linear
    key: Linear
    value: Linear
    attention_output: Linear
    perceptron: Perceptron


class GraphBuilder:
    """Collects nodes over tensors of shape (batch, tokens, width). Methods return tensor names.

    In 8 bits the batch is one image. Quantised products take their scale from their whole
    input, so a larger batch would make an image's vector depend on its batch mates.
    """

    def __init__(
        self, *, heads: int, epsilon: float, precision: Precision, gelu: str = "none"
    ) -> None:
        """`gelu` is the approximation that the model was trained with: "none" or "tanh"."""
        self._heads, self._epsilon, self._precision, self._gelu = heads, epsilon, precision, gelu
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def real(self, x: str) -> str:
        """An input, in the type that the graph computes in."""
        half = self._precision == "float16"
        return self.node("Cast", x, to=TensorProto.FLOAT16 if half else TensorProto.FLOAT)

    def tokens(self, x: str, start: int, stop: int = 1 << 30) -> str:
        return self.node("Slice", x, np.array([start]), np.array([stop]), np.array([1]))

    def norm(self, x: str, norm: Norm) -> str:
        return self.node("LayerNormalization", x, *norm, epsilon=self._epsilon)

    def linear(self, x: str, layer: Linear, *, exact: bool = False) -> str:
        if exact or self._precision.startswith("float"):
            return self.node("Add", self.node("MatMul", x, layer.weight), layer.bias)
        # Without VNNI, x86 adds the products of neighbouring rows in 16 bits. 255 × 128 still fits.
        pairs = layer.weight[::2] + layer.weight[1::2]
        step = np.abs(np.concatenate([layer.weight, pairs])).max(axis=0).clip(1e-12) / 127
        zero = np.array([128 if self._precision == "uint8" else 0], self._precision)
        codes = (np.rint(layer.weight / step) + zero).astype(self._precision)
        return self.node(
            "DynamicQuantizeMatMul", x, codes, step, zero, layer.bias, domain=RUNTIME_DOMAIN
        )

    def attention(self, query: str | Floats, key: str, value: str) -> str:
        return self.node(
            "MultiHeadAttention", query, key, value, num_heads=self._heads, domain=RUNTIME_DOMAIN
        )

    def perceptron(self, x: str, layers: Perceptron, *, exact: bool = False) -> str:
        norm, (expand,) = _balance(layers.norm, layers.expand)
        hidden = self.linear(self.norm(x, norm), expand, exact=exact)
        hidden = self.node("Gelu", hidden, approximate=self._gelu)
        return self.node("Add", x, self.linear(hidden, layers.contract, exact=exact))

    def block(
        self, x: str, block: Block, *, exact_perceptron: bool = False, first_token: bool = False
    ) -> str:
        """With `first_token`, only that token's output is computed."""
        norm, projections = _balance(block.attention_norm, block.query, block.key, block.value)
        context = asking = self.norm(x, norm)
        if first_token:
            x, asking = self.tokens(x, 0, 1), self.tokens(context, 0, 1)
        attended = self.attention(*map(self.linear, (asking, context, context), projections))
        x = self.node("Add", x, self.linear(attended, block.attention_output))
        return self.perceptron(x, block.perceptron, exact=exact_perceptron)

    def serialise(
        self, inputs: dict[str, list[Any]], outputs: dict[str, str], given: int = TensorProto.FLOAT
    ) -> bytes:
        """`inputs` maps each name to its shape, and `outputs` each public name to a tensor."""
        renames = [
            helper.make_node("Cast", [old], [new], to=TensorProto.FLOAT)
            for new, old in outputs.items()
        ]
        declare = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes + renames,
            "encoder",
            [declare(name, given, shape) for name, shape in inputs.items()],
            [declare(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())

    def _constant(self, value: np.ndarray) -> str:
        if self._precision == "float16" and value.dtype.kind == "f":
            value = value.astype(np.float16)
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def steady_product(a: Floats, b: Floats) -> Floats:
    """The same bits with any number of threads. Quantising would magnify the last one."""
    return (a.astype(float) @ b).astype(np.float32)


def _balance(norm: Norm, *layers: Linear) -> tuple[Norm, list[Linear]]:
    """The same maps, with the norm's shift and the root of its scale moved into the layers.

    Activations and weights then share the uneven channel ranges, and both quantise better.
    """
    root = np.sqrt(np.abs(norm.scale) + np.float32(1e-6))
    moved = [Linear(w * root[:, None], bias + steady_product(norm.shift, w)) for w, bias in layers]
    return Norm(norm.scale / root, np.zeros_like(root)), moved
