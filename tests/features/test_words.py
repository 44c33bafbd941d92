import os

import numpy as np
import pytest
from PIL import Image

from imgrove import Library
from imgrove.demo import draw_collection
from imgrove.features import feature_space
from imgrove.features.geometry import patches_of
from imgrove.features.runtime import open_graph
from imgrove.features.siglip2 import MODEL, PATCH, SIDE, build_image_graph
from imgrove.images.picture import Picture

from helpers import DATA, traits

REFERENCE = dict(np.load(DATA / "siglip2_reference.npz"))
PIXELS = Image.fromarray(REFERENCE["pixels"])

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or MODEL.cached()),
    reason="needs a 1.5 GB model; set CI=1 to fetch it",
)


@pytest.fixture(scope="module")
def library(model, tmp_path_factory):
    root = tmp_path_factory.mktemp("words")
    draw_collection(root / "images", copies=3)
    library = Library.open(root / "images", root / "store")
    library.update()
    before = library.vectors().copy()
    assert library.update(["siglip2"]).added == 0
    np.testing.assert_array_equal(library.vectors(), before)
    return library


def names(library, hits):
    return [library.paths(hit.id)[0].stem[3:] for hit in hits]


def test_both_towers_and_the_tokens_match_transformers():
    space, text = feature_space("siglip2"), str(REFERENCE["text"])
    assert space.tokenise(text) == REFERENCE["tokens"].tolist()
    assert space.tokenise("word " * 99)[63:] == [1]  # cut to length, and still ended
    np.testing.assert_allclose(space.embed_text(text), REFERENCE["text_vector"], atol=1e-5)
    patches = patches_of(PIXELS, SIDE, PATCH, 0).astype(np.float32)
    exact = open_graph(build_image_graph("float32")).run(None, {"patches": patches})[0].ravel()
    np.testing.assert_allclose(exact / np.linalg.norm(exact), REFERENCE["image_vector"], atol=1e-4)
    assert space.describe(Picture(PIXELS, SIDE, SIDE)).vector @ REFERENCE["image_vector"] > 0.97


def test_words_alone_and_with_examples_and_marks(library):
    assert names(library, library.search(text="a red star").next(3)) == ["red-star"] * 3
    circle = library.id_of(library.folder / "00-red-circle.png")
    assert "blue-circle" in names(library, library.search([circle], "blue").next(3))
    colour, _ = traits(library)
    search = library.search(text="a star")
    search.mark(*(np.flatnonzero((colour[:16] == 0) == same) for same in (True, False)))
    assert names(library, search.next(2)) == ["blue-star"] * 2


def test_a_grouping_starts_from_class_names(library):
    classes = ["a circle", "a square", "a star", "a triangle"]
    grouping = library.cluster(classes=classes)
    assert [cluster.name for cluster in grouping.clusters()] == classes
    grouping.correct(belongs={2: [library.id_of(library.folder / "00-red-star.png")]})
    assert np.mean(grouping.labels() == traits(library)[1]) > 0.85
