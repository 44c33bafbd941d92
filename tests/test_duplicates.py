import shutil

import numpy as np
import pytest
from helpers import blobs
from PIL import Image, ImageDraw

from imgrove import Library


def scene(seed):
    rng, image = np.random.default_rng(seed), Image.new("RGB", (400, 300), "grey")
    for x, y, size in rng.uniform([0, 0, 20], [360, 260, 110], (40, 3)):
        ImageDraw.Draw(image).ellipse(
            (x, y, x + size, y + size), tuple(rng.integers(256, size=3).tolist())
        )
    return image


@pytest.fixture
def library(model, tmp_path):
    (folder := tmp_path / "images").mkdir()
    for seed in range(8):
        scene(seed).save(folder / f"{seed}.png")
    scene(0).resize((200, 150)).save(folder / "0-small.jpg", quality=40)
    scene(0).crop((25, 10, 385, 280)).save(folder / "0-cropped.jpg")
    shutil.copy(folder / "1.png", folder / "1-same.png")
    Image.merge("RGB", scene(2).split()[::-1]).save(folder / "2-recoloured.png")
    ImageDraw.Draw(edited := scene(3)).rectangle((150, 100, 230, 170), "white", "black", 8)
    edited.save(folder / "3-edited.png")
    for colour in ("black", "white"):
        Image.new("RGB", (50, 50), colour).save(folder / f"{colour}.png")
    library = Library.open(folder)
    library.update()
    return library


def test_copies_are_grouped_and_lookalikes_are_not(library):
    names = [[p.name for i in group for p in library.paths(i)] for group in library.duplicates()]
    assert names == [["0.png", "0-cropped.jpg", "0-small.jpg"], ["1-same.png", "1.png"]]
    (library.folder / "0.png").unlink()
    (library.folder / "0-small.jpg").unlink()
    library.update()
    assert len(library.duplicates()) == 1


def test_results_and_cards_can_collapse_them(library):
    first, *copies = library.duplicates()[0]
    other, grouping = library.id_of(library.folder / "5.png"), library.cluster(1)
    kept = set(library.ids.tolist()) - set(copies)
    assert {hit.id for hit in library.nearest(other, 99, collapse=True)} == kept - {other}
    assert {hit.id for hit in library.search(copies[0], collapse=True).next(99)} == kept - {first}
    assert set(grouping.card(0, collapse=True).images) == kept
    assert set(library.grouping().review(collapse=True)[0].images) == kept


def test_vectors_are_copies_only_when_they_all_but_coincide():
    vectors, _ = blobs()
    vectors[7] = vectors[3] + 1e-4
    assert Library.from_vectors(vectors).duplicates() == [[3, 7]]


def test_collapsing_keeps_a_copy_that_is_in_scope(library):
    first, small = (library.id_of(library.folder / name) for name in ("0.png", "0-small.jpg"))
    grouping = library.cluster(2)
    grouping.correct(belongs={0: [first], 1: [small]}, excluded={1: library.duplicates()[0][:2]})
    other = library.id_of(library.folder / "5.png")
    hits = library.nearest(other, 99, grouping=grouping, inside=1, collapse=True)
    assert small in [hit.id for hit in hits]
    for options in ({}, {"grouping": grouping}, {"measure": "cosine"}):
        hits = library.nearest(library.paths(small)[0], None, radius=0, collapse=True, **options)
        assert [hit.id for hit in hits] == [small]
