"""Arranges DINOv2's published weights as a graph."""

from math import isqrt

import numpy as np
from onnx import TensorProto

from imgrove.base.arrays import Floats
from imgrove.features.transformer import (
    Block,
    GraphBuilder,
    Linear,
    Norm,
    Perceptron,
    Precision,
    Weights,
    steady_product,
)

LAYERS, HEADS = 12, 6
PIXEL_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)


def assemble(
    weights: Weights, grid: int, taps: dict[int, str], precision: Precision, *, tokens: bool = False
) -> bytes:
    """A graph from grid × grid raw patches to `vector`, a pooling of some layers, and `tokens`."""
    graph = GraphBuilder(heads=HEADS, epsilon=1e-6, precision=precision)
    positions = weights.tensor("embeddings.position_embeddings")[0]
    projection = weights.patch_projection(
        "embeddings.patch_embeddings.projection", PIXEL_MEAN, PIXEL_SPREAD
    )
    # The class token is an empty patch with an offset of its own, which suits a batch of any size.
    first = weights.tensor("embeddings.cls_token")[0] + positions[0]
    offsets = np.concatenate([first, projection.bias + _resample(positions[1:], grid)])
    x = graph.node("Pad", graph.real("patches"), np.array([0, 1, 0, 0, 0, 0]))
    x = graph.linear(x, Linear(projection.weight, offsets), exact=True)
    outputs, last_norm = {}, weights.norm("layernorm")
    for layer in range(1, LAYERS + 1):
        block = _block(weights.under(f"encoder.layer.{layer - 1}"))
        if layer == LAYERS and tokens:  # a branch of its own, so that `vector` stays the same
            outputs["tokens"] = graph.norm(graph.tokens(graph.block(x, block), 1), last_norm)
        # Outliers in the first perceptron would cause most of the quantising error.
        x = graph.block(x, block, exact_perceptron=layer == 1, first_token=layer == LAYERS)
        if pooling := taps.get(layer):
            outputs[f"{pooling}{layer}"] = _pool(graph, x, pooling, len(projection.bias))
    outputs["vector"] = graph.norm(x, last_norm)
    shape = ["batch" if precision == "float16" else 1, grid * grid, len(projection.weight)]
    return graph.serialise({"patches": shape}, outputs, TensorProto.UINT8)


def _pool(graph: GraphBuilder, x: str, pooling: str, width: int) -> str:
    """The normalised class token, or the mean, spread or peak of the normalised patches."""
    x = graph.tokens(x, 0, 1) if pooling == "class" else graph.tokens(x, 1)
    x = graph.norm(x, Norm(np.ones(width, np.float32), np.zeros(width, np.float32)))
    over_tokens = np.array([1])
    if pooling == "spread":
        gaps = graph.node("Sub", x, graph.node("ReduceMean", x, over_tokens))
        return graph.node(
            "Sqrt", graph.node("ReduceMean", graph.node("Mul", gaps, gaps), over_tokens)
        )
    return graph.node("ReduceMax" if pooling == "peak" else "ReduceMean", x, over_tokens)


def _resample(positions: Floats, grid: int) -> Floats:
    """Position embeddings for a smaller grid, by Keys' cubic with a = -0.75, as in training."""
    source, a = isqrt(len(positions)), -0.75
    centres = (np.arange(grid) + 0.5) * source / grid - 0.5
    nearby = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap = np.abs(centres[:, None] - nearby)
    cubic = np.where(
        gap <= 1, ((a + 2) * gap - (a + 3)) * gap**2 + 1, a * (((gap - 5) * gap + 8) * gap - 4)
    )
    mix = np.zeros((grid, source), np.float32)
    np.add.at(mix, (np.arange(grid)[:, None], nearby.clip(0, source - 1)), cubic)
    return steady_product(np.kron(mix, mix), positions)


def _block(layer: Weights) -> Block:
    return Block(
        layer.norm("norm1"),
        layer.linear("attention.attention.query"),
        layer.linear("attention.attention.key"),
        layer.linear("attention.attention.value"),
        layer.linear("attention.output.dense").then_scaled(layer.tensor("layer_scale1.lambda1")),
        Perceptron(
            layer.norm("norm2"),
            layer.linear("mlp.fc1"),
            layer.linear("mlp.fc2").then_scaled(layer.tensor("layer_scale2.lambda1")),
        ),
    )
