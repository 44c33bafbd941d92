"""Arranges SigLIP 2's published weights as two graphs."""

import numpy as np

from imgrove.features.transformer import Block, GraphBuilder, Linear, Perceptron, Precision, Weights

LAYERS, HEADS = 12, 12
HALF_RANGE = np.full(3, 127.5, np.float32)


def image_tower(weights: Weights, precision: Precision) -> bytes:
    """From raw patches to `vector`, pooled by attention from one learned probe."""
    graph = GraphBuilder(heads=HEADS, epsilon=1e-6, precision=precision, gelu="tanh")
    positions = weights.tensor("embeddings.position_embedding.weight")
    weight, bias = weights.patch_projection("embeddings.patch_embedding", HALF_RANGE, HALF_RANGE)
    x = _encode(
        graph, graph.linear("patches", Linear(weight, bias + positions), exact=True), weights
    )
    x = graph.norm(x, weights.norm("post_layernorm"))

    head = weights.under("head")
    joined = head.tensor("attention.in_proj_weight"), head.tensor("attention.in_proj_bias")
    parts = zip(*(np.split(tensor, 3) for tensor in joined), strict=True)
    query, key, value = (Linear(weight.T, bias) for weight, bias in parts)
    probe = head.tensor("probe") @ query.weight + query.bias
    x = graph.attention(probe, graph.linear(x, key, exact=True), graph.linear(x, value, exact=True))
    x = graph.linear(x, head.linear("attention.out_proj"), exact=True)
    x = graph.perceptron(x, _perceptron(head, "layernorm"), exact=True)
    return graph.serialise({"patches": [1, len(positions), len(weight)]}, {"vector": x})


def text_tower(weights: Weights, precision: Precision) -> bytes:
    """From token embeddings to `vector`. There is no mask, and the last token stands for all."""
    graph = GraphBuilder(heads=HEADS, epsilon=1e-6, precision=precision, gelu="tanh")
    positions = weights.tensor("embeddings.position_embedding.weight")
    x = _encode(graph, graph.node("Add", "tokens", positions), weights)
    x = graph.norm(graph.tokens(x, -1), weights.norm("final_layer_norm"))
    x = graph.linear(x, weights.linear("head"))
    return graph.serialise({"tokens": [1, *positions.shape]}, {"vector": x})


def _encode(graph: GraphBuilder, x: str, weights: Weights) -> str:
    for index in range(LAYERS):
        layer = weights.under(f"encoder.layers.{index}")
        block = Block(
            layer.norm("layer_norm1"),
            layer.linear("self_attn.q_proj"),
            layer.linear("self_attn.k_proj"),
            layer.linear("self_attn.v_proj"),
            layer.linear("self_attn.out_proj"),
            _perceptron(layer, "layer_norm2"),
        )
        # Huge activations arise in the middle perceptrons, and would ruin an 8-bit scale.
        x = graph.block(x, block, exact_perceptron=4 <= index < 8)
    return x


def _perceptron(layer: Weights, norm: str) -> Perceptron:
    return Perceptron(layer.norm(norm), layer.linear("mlp.fc1"), layer.linear("mlp.fc2"))
