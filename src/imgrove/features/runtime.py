"""Keeps a model's built graph, and opens it in ONNX Runtime."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs

from imgrove.features.transformer import GraphBuilder, Linear, Precision
from imgrove.files import replacing

onnxruntime.disable_telemetry_events()


def open_graph(graph: bytes) -> onnxruntime.InferenceSession:
    """One thread for each call: a call on each core beats all cores on each call."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def open_cached(
    name: str, build: Callable[[Precision], bytes], *, quantised: bool = True
) -> onnxruntime.InferenceSession:
    """Open the cached graph called `name`, building it first if need be."""
    precision = safe_precision() if quantised else "float32"
    folder = os.environ.get("IMGROVE_MODELS") or platformdirs.user_cache_dir("imgrove", False)
    path = Path(folder) / f"{name}-{precision}.onnx"
    if not path.exists():
        graph = build(precision)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(graph)
    return open_graph(path.read_bytes())


def safe_precision() -> Precision:
    """Signed weights are twice as fast, but overflow on x86 processors without VNNI. Try them."""
    width = 64
    builder = GraphBuilder(heads=1, epsilon=0, precision="int8")
    ones = np.ones((width, width), np.float32)
    output = builder.linear("x", Linear(ones, np.zeros(width, np.float32)))
    session = open_graph(builder.serialise({"x": [width, width]}, {"y": output}))
    return "int8" if np.allclose(session.run(None, {"x": ones})[0], width, 1e-3) else "uint8"
