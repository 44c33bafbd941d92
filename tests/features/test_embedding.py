import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw
from threadpoolctl import threadpool_limits

from imgrove import Library
from imgrove.features.dinov2 import PATCH, SIDE, build_graph
from imgrove.features.geometry import patches_of
from imgrove.features.runtime import open_graph, safe_precision
from imgrove.features.transformer import GraphBuilder, Linear
from imgrove.images.picture import Picture

from helpers import DATA, imgrove, traits

REFERENCE = dict(np.load(DATA / "dinov2_reference.npz"))
PIXELS = Image.fromarray(REFERENCE.pop("pixels"))


def run(precision):
    outputs = open_graph(build_graph(precision)).run(
        [*REFERENCE], {"patches": patches_of(PIXELS, SIDE, PATCH, 0)}
    )
    return dict(zip(REFERENCE, map(np.ravel, outputs), strict=True))


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_unquantised_graph_matches_transformers(model):
    for name, values in run("float32").items():
        np.testing.assert_allclose(values, REFERENCE[name], atol=1e-3, err_msg=name)


@pytest.mark.parametrize("precision", sorted({safe_precision(), "uint8"}))
def test_quantised_graph_stays_close(model, precision):
    for name, values in run(precision).items():
        assert cosine(values, REFERENCE[name]) > 0.985, name


def test_a_vector_does_not_depend_on_its_company(shapes, tmp_path):
    (tmp_path / "alone").mkdir()
    shutil.copy(shapes.paths(37)[0], tmp_path / "alone")
    alone = Library.open(tmp_path / "alone")
    alone.update()
    np.testing.assert_array_equal(alone.vectors()[0], shapes.vectors()[37])


def test_the_edge_of_the_frame_counts(model):
    plain = Image.new("RGB", (900, 300), "white")
    marked = plain.copy()
    ImageDraw.Draw(marked).ellipse((10, 80, 150, 220), "red")
    a, b = (model.describe(Picture(image, 900, 300)).vector for image in (plain, marked))
    assert a @ b < 0.9


def test_neighbours_share_the_shape(shapes):
    _, shape = traits(shapes)
    found = [shape[hit.id] == shape[i] for i in shapes.ids for hit in shapes.nearest(i, 5)]
    assert np.mean(found) > 0.95


def test_no_network_and_no_model_says_what_to_do(tmp_path):
    (tmp_path / "images").mkdir()
    PIXELS.save(tmp_path / "images" / "a.png")
    empty = str(tmp_path / "empty")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": empty, "IMGROVE_MODELS": empty}
    result = imgrove("index", tmp_path / "images", env=os.environ | offline)
    assert result.returncode == 1
    assert "not cached" in result.stderr
    assert "Connect to the network" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("offset", [0, 5])
def test_signed_products_do_not_overflow_on_the_largest_input(offset):
    weight = np.random.default_rng(0).normal(offset, size=(128, 32)).astype(np.float32)
    builder = GraphBuilder(heads=1, epsilon=0, precision=safe_precision())
    output = builder.linear("x", Linear(weight, np.zeros(32, np.float32)))
    graph = open_graph(builder.serialise({"x": [8, 128]}, {"y": output}))
    (result,) = graph.run(None, {"x": np.ones((8, 128), np.float32)})
    np.testing.assert_allclose(result[0], weight.sum(axis=0), atol=0.3, rtol=0.01)


def test_the_graph_does_not_depend_on_the_threads_that_built_it(model):
    with threadpool_limits(1):
        alone = build_graph("int8")
    with threadpool_limits(3):
        assert hash(build_graph("int8")) == hash(alone)
