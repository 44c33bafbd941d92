import numpy as np
import pytest
from scipy.spatial.distance import cdist

from imgrove import Library
from imgrove.base.errors import InputError, StoreError

from helpers import blobs

VECTORS, _ = blobs()


def test_vectors_are_stored_and_never_overwritten(tmp_path):
    Library.from_vectors(VECTORS, tmp_path)
    with pytest.raises(StoreError, match="already holds"):
        Library.from_vectors(VECTORS[:5], tmp_path)
    library = Library.load(tmp_path)
    np.testing.assert_array_equal(library.vectors(), VECTORS)
    assert (library.ids.tolist(), library.paths(0)) == (list(range(600)), [])


def test_nearest_matches_a_plain_scan():
    library, order = Library.from_vectors(VECTORS), cdist(VECTORS[[9]], VECTORS)[0].argsort()
    assert [hit.id for hit in library.nearest(9, 7)] == order[1:8].tolist()
    assert [hit.id for hit in library.nearest(VECTORS[9], 9999)] == order.tolist()


def test_the_score_of_unit_vectors_is_their_cosine(shapes):
    for image, score, _ in shapes.nearest(3):
        assert score == pytest.approx(shapes.vectors()[3] @ shapes.vectors()[image], abs=1e-5)
    assert shapes.nearest(str(shapes.paths(3)[0]))[0][:2] == (3, pytest.approx(1))


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[0, 1], [np.nan, 1]], "Vector 1 holds NaN"),
        ([[1e300, 0]], "beyond"),
        ([1, 2], "shape"),
        (np.empty((0, 3)), "non-empty"),
        ([["a"]], "real numbers"),
        ([[1, 2], [3]], r"\(n, d\)"),
    ],
)
def test_bad_vectors(vectors, message):
    with pytest.raises(InputError, match=message):
        Library.from_vectors(vectors)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda library: library.nearest(192), "no image 192"),
        (lambda library: library.nearest(np.ones(3)), "length 384"),
        (lambda library: library.nearest("nowhere.jpg"), "nowhere.jpg: No such file"),
        (lambda library: library.nearest(__file__), "not an image"),
        (lambda library: library.vectors("other"), "only: dinov2-small"),
        (lambda library: library.cluster(0), "k must be"),
        (lambda library: library.cluster(method="magic"), "adaptive, constrained"),
        (lambda library: library.cluster(weight=2), "no option 'weight'"),
        (lambda library: library.grouping(), "Cluster it first"),
    ],
)
def test_bad_arguments(shapes, call, message):
    with pytest.raises(InputError, match=message):
        call(shapes)
