"""Arranges DINOv2's published weights as a graph."""

from math import isqrt

import numpy as np

from imgrove.arrays import Floats
from imgrove.features.transformer import Block, GraphBuilder, Linear, Norm, Precision

LAYERS, HEADS = 12, 6
PIXEL_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_SPREAD = 255 * np.array([0.229, 0.224, 0.225], np.float32)

Weights = dict[str, Floats]


def assemble(
    weights: Weights, grid: int, taps: dict[int, tuple[str, str]], precision: Precision
) -> bytes:
    """A graph from grid × grid raw patches to `vector`, and to (name, pooling) of some layers."""
    graph = GraphBuilder(heads=HEADS, epsilon=1e-6, precision=precision)
    positions = weights["embeddings.position_embeddings"][0]
    projection = _patch_projection(weights)
    offsets = projection.bias + _resample(positions[1:], grid)
    x = graph.linear("patches", Linear(projection.weight, offsets), exact=True)
    x = graph.node("Concat", weights["embeddings.cls_token"] + positions[0], x, axis=1)
    outputs = {}
    for layer in range(1, LAYERS + 1):
        # Outliers in the first perceptron would cause most of the quantising error.
        x = graph.block(
            x, _block(weights, layer - 1), exact_perceptron=layer == 1, first_token=layer == LAYERS
        )
        if layer in taps:
            name, pooling = taps[layer]
            outputs[name] = _pool(graph, x, pooling, len(projection.bias))
    outputs["vector"] = graph.norm(x, _norm(weights, "layernorm"))
    return graph.serialise({"patches": [1, grid * grid, len(projection.weight)]}, outputs)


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


def _patch_projection(weights: Weights) -> Linear:
    """The patch convolution as a product, with the normalising of pixels folded in."""
    name = "embeddings.patch_embeddings.projection"
    filters = weights[f"{name}.weight"].transpose(2, 3, 1, 0) / PIXEL_SPREAD[:, None]
    bias = weights[f"{name}.bias"] - (filters * PIXEL_MEAN[:, None]).sum(axis=(0, 1, 2))
    return Linear(filters.reshape(-1, len(bias)), bias)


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
    return np.kron(mix, mix) @ positions


def _norm(weights: Weights, name: str) -> Norm:
    return Norm(weights[f"{name}.weight"], weights[f"{name}.bias"])


def _block(weights: Weights, index: int) -> Block:
    layer = f"encoder.layer.{index}"

    def linear(name: str) -> Linear:
        return Linear(weights[f"{layer}.{name}.weight"].T, weights[f"{layer}.{name}.bias"])

    return Block(
        _norm(weights, f"{layer}.norm1"),
        linear("attention.attention.query"),
        linear("attention.attention.key"),
        linear("attention.attention.value"),
        linear("attention.output.dense").then_scaled(weights[f"{layer}.layer_scale1.lambda1"]),
        _norm(weights, f"{layer}.norm2"),
        linear("mlp.fc1"),
        linear("mlp.fc2").then_scaled(weights[f"{layer}.layer_scale2.lambda1"]),
    )
