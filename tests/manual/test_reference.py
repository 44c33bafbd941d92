"""The calls that the manual shows work as they are written."""

import ast
import inspect
import mimetypes
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import imgrove
from imgrove import Grouping, Library, estimators, measures
from imgrove.base.errors import InputError
from imgrove.exchange.labels import Labels
from imgrove.grouping.audit import Audit
from imgrove.search.session import Search

from helpers import DOCS, blobs

OWNERS = (Library, Grouping, Search, Audit, Labels, estimators, measures, imgrove)


def documented_calls():
    text = re.sub(r"```.*?```", "", (DOCS / "python.md").read_text("utf-8"), flags=re.DOTALL)
    return sorted(
        set(re.findall(r"`(?:\w+\.)?(\w+\([^`]*\))`", text))
        - {"len(library)", "dir(imgrove)", "help()"}
    )


def fits(call, function):
    """Each documented name is a parameter, in its place if it is given by place."""
    parameters = dict(inspect.signature(function).parameters)
    parameters.pop("self", None)
    if [argument.id for argument in call.args] != list(parameters)[: len(call.args)]:
        return False
    for keyword in (keyword for keyword in call.keywords if keyword.arg):
        if keyword.arg not in parameters:
            return False
        is_a_value = isinstance(keyword.value, ast.Constant)
        if is_a_value and parameters[keyword.arg].default != keyword.value.value:
            return False
    required = {
        n for n, p in parameters.items() if p.default is p.empty and p.kind != p.VAR_KEYWORD
    }
    return required <= {*(a.id for a in call.args), *(keyword.arg for keyword in call.keywords)}


@pytest.mark.parametrize("text", documented_calls())
def test_a_documented_signature_is_the_codes(text):
    call = ast.parse(text, mode="eval").body
    functions = [getattr(owner, call.func.id) for owner in OWNERS if hasattr(owner, call.func.id)]
    assert any(fits(call, function) for function in functions)


def test_the_manual_has_every_public_call():
    text = (DOCS / "python.md").read_text("utf-8")
    names = [name for owner in (Library, Grouping) for name in dir(owner) if name[0] != "_"]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]", text)] == []


def public_calls():
    """The functions and classes that `dir(imgrove)` leads to, and their own methods."""
    items = [getattr(imgrove, name) for name in dir(imgrove)]
    for module in filter(inspect.ismodule, list(items)):
        items += [
            item
            for name, item in vars(module).items()
            if is_defined_in(module.__name__, name, item)
        ]
    for item in filter(callable, items):
        yield item
        if inspect.isclass(item):
            methods = inspect.getmembers(item, inspect.isroutine)
            yield from (
                call for name, call in methods if is_defined_in(item.__module__, name, call)
            )


def is_defined_in(module, name, item):
    return name[0] != "_" and getattr(item, "__module__", None) == module


def test_every_public_call_explains_its_arguments():
    calls, unexplained = list(public_calls()), []
    assert {Library.search, imgrove.Hit, estimators.TreeClustering.fit, imgrove.skeleton} <= {
        *calls
    }
    for call in calls:
        text = call.__doc__ or ""
        is_estimator = inspect.isclass(call) and call.__module__ == estimators.__name__
        names = (
            inspect.signature(call).parameters if is_estimator or not inspect.isclass(call) else ()
        )
        missing = [
            name
            for name in names
            if name != "self" and not re.search(rf"`{name}`|\n +{name}:", text)
        ]
        if missing or not text or text.startswith(f"{call.__name__}("):
            unexplained.append((call.__qualname__, missing))
    assert unexplained == []


def test_a_list_of_floats_is_a_vector():
    vectors, _ = blobs()
    library = Library.from_vectors(vectors)
    expected = library.search(vectors[3]).next(5)
    for like in (vectors[3].tolist(), tuple(vectors[3]), [vectors[3].tolist()]):
        assert library.search(like).next(5) == expected
    with pytest.raises(InputError, match="length 16"):
        library.search([1.5, 2])


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("first", [True, False])
def test_a_model_with_a_name_for_every_axis(quick, tmp_path, channels, first):
    weights = numpy_helper.from_array(np.eye(4, channels, dtype=np.float32)[..., None, None], "w")
    nodes = [
        helper.make_node("Transpose", ["x"], ["t"], perm=[0, 1, 2, 3] if first else [0, 3, 1, 2]),
        helper.make_node("Conv", ["t", "w"], ["c"]),
        helper.make_node("ReduceMean", ["c"], ["y"], axes=[2, 3], keepdims=0),
    ]
    declare = helper.make_tensor_value_info
    axes = ["num_channels", "height", "width"] if first else ["height", "width", "num_channels"]
    ends = (
        [declare("x", TensorProto.FLOAT, ["batch", *axes])],
        [declare("y", TensorProto.FLOAT, None)],
    )
    graph = helper.make_graph(nodes, "model", *ends, [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=9)
    (file := tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    quick.add_model("own", file, mean=0, std=np.array([0.5] * 3), side=32)
    quick.update()
    assert (quick.vectors("own") > 0).sum(axis=1).tolist() == [channels] * 48
    for options in (
        {"mean": "0.5"},
        {"mean": [1, 2]},
        {"std": 0},
        {"std": float("nan")},
        {"side": 0},
    ):
        with pytest.raises(InputError, match=next(iter(options))):
            quick.add_model("bad", file, **options)


def test_kernels_run_where_nothing_can_be_kept(tmp_path):
    (tmp_path / "file").touch()
    script = (
        "import tempfile, numpy as np\n"
        "def refuse(*_, **__): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"  # which is how Numba tries each of its places
        "from imgrove.algorithms.numerics.distances import dot\n"
        "from imgrove.features import runtime\n"
        "runtime.open_cached('x', runtime._trial_product)\n"
        "print(dot(np.ones(2), np.ones(2)))"
    )
    environment = os.environ | {"IMGROVE_MODELS": str(tmp_path / "file" / "models")}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert result.stdout.split() == [b"2.0"], result.stderr


def test_scripts_are_served_as_scripts_whatever_the_system_says(quick, monkeypatch):
    mimetypes.init()
    for ending in (".js", ".css"):
        monkeypatch.setitem(mimetypes._db.types_map[True], ending, "text/plain")
    quick.cluster(2)
    address = quick.serve()
    for name, kind in (
        ("main.js", "text/javascript"),
        ("style.css", "text/css"),
        ("", "text/html"),
    ):
        reply = httpx.get(address + name, trust_env=False, timeout=60)
        assert reply.headers["content-type"].startswith(kind)


def test_no_advice_puts_the_processors_runtime_back():
    """Installing imgrove again, for an extra, would bring onnxruntime over onnxruntime-gpu."""
    machines = (DOCS / "machines.md").read_text("utf-8")
    assert 'pip install "onnxruntime-gpu[cuda,cudnn]"' in machines
    sources = [path.read_text("utf-8") for path in Path(imgrove.__file__).parent.rglob("*.py")]
    assert not any('pip install ".[' in text for text in (machines, *sources))
