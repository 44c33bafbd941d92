"""Arrivals in a small library: a new kind is left unassigned, and known kinds are not."""

import numpy as np
import pytest

from imgrove import Library
from imgrove.algorithms.clustering.novelty import kinds_among
from imgrove.demo import draw_collection


@pytest.mark.parametrize("method", ["adaptive", "constrained"])
@pytest.mark.parametrize("where", [None, "stem != '00-red-circle'"], ids=["all", "filtered"])
def test_a_small_library_notices_a_new_kind(model, method, where, tmp_path):
    draw_collection(drawn := tmp_path / "drawn", copies=9)
    (folder := tmp_path / "images").mkdir()

    def arrive(pattern):
        for path in drawn.glob(pattern):
            path.rename(folder / path.name)

    for shape in ("circle", "square", "triangle"):
        arrive(f"0[0-6]-*-{shape}.png")
    library = Library.open(folder)
    library.update(progress=False)
    grouping = library.cluster(3, method, where=where)
    for cluster in range(3):
        grouping.rename(cluster, f"kind {cluster}")

    for pattern in ("0[0-2]-*-star.png", "*-circle.png", "*-square.png", "*-triangle.png"):
        arrive(pattern)
    library.update(progress=False)
    stars = {image for image in library.ids if library.paths(image)[0].stem.endswith("star")}
    left = set(grouping.unassigned().tolist())
    assert (len(library), len(stars)) == (84 + 12 + 24, 12)
    assert len(left & stars) >= 10
    assert len(left - stars) <= 3
    kind = set(grouping.new_kinds()[0])
    assert len(kind) >= 8
    assert kind <= stars


def test_a_lone_kind_is_offered_whole_and_without_outliers():
    points = np.random.default_rng(0).standard_normal((14, 32)).astype(np.float32)
    points[12:] *= 5
    (kind,) = kinds_among(lambda images: points[images], np.arange(14))
    assert len(kind) >= 10
    assert kind.max() < 12
