"""Keeps a model's built graph, and opens it in ONNX Runtime."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, InvalidProtobuf

from imgrove.base.files import replacing
from imgrove.features.transformer import GraphBuilder, Linear, Precision

onnxruntime.disable_telemetry_events()  # for Windows' own tracing, and if it started before imgrove

CPU, GPU = "CPUExecutionProvider", "CUDAExecutionProvider"
ONES = np.ones((64, 64), np.float32)


def open_graph(graph: bytes, provider: str = CPU) -> onnxruntime.InferenceSession:
    """One thread for each call: a call on each core beats all cores on each call."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(graph, options, providers=[provider])


def open_cached(
    name: str, build: Callable[[Precision], bytes], precision: Precision | None = None
) -> onnxruntime.InferenceSession:
    """Open the cached graph called `name`, building it first if need be. float16 is for a GPU."""
    precision = precision or safe_precision()
    folder = os.environ.get("IMGROVE_MODELS") or platformdirs.user_cache_dir("imgrove", False)
    path, provider = (
        Path(folder) / f"{name}-{precision}.onnx",
        GPU if precision == "float16" else CPU,
    )
    with suppress(OSError, InvalidProtobuf, InvalidArgument):  # missing or damaged
        return open_graph(path.read_bytes(), provider)
    graph = build(precision)
    with suppress(OSError):  # where it cannot be kept, it is built each time
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(graph)
    return open_graph(graph, provider)


@cache
def has_gpu() -> bool:
    """A build with CUDA lists it even without a card or its libraries, so a product is tried."""
    if (
        os.environ.get("IMGROVE_DEVICE") == "cpu"
        or GPU not in onnxruntime.get_available_providers()
    ):
        return False
    with suppress(Exception), redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()  # those that pip installed
        session = open_graph(_trial_product("float32"), GPU)
        session.run(None, {"x": ONES})
        return GPU in session.get_providers()
    return False


def safe_precision() -> Precision:
    """Signed weights are faster, unless a processor overflows on rows that are no neighbours."""
    (result,) = open_graph(_trial_product("int8")).run(None, {"x": ONES})
    return "int8" if np.allclose(result, len(ONES) / 2, 1e-3) else "uint8"


def _trial_product(precision: Precision) -> bytes:
    builder = GraphBuilder(heads=1, epsilon=0, precision=precision)
    alternate = ONES * (np.arange(len(ONES), dtype=np.float32)[:, None] % 2)
    output = builder.linear("x", Linear(alternate, np.zeros(len(ONES), np.float32)))
    return builder.serialise({"x": list(ONES.shape)}, {"y": output})
