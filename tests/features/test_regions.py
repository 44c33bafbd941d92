import json

import numpy as np
import pytest
from PIL import Image
from skimage.feature import graycomatrix, graycoprops
from sklearn.metrics import adjusted_rand_score

from imgrove import Library
from imgrove.base.errors import InputError
from imgrove.demo import draw_collection
from imgrove.features import dinov2, feature_space
from imgrove.features.regions.glcm import window_statistics
from imgrove.features.regions.jseg import WINDOW, j_image, jseg_regions
from imgrove.features.regions.meanshift import mean_shift_regions
from imgrove.features.regions.signature import colours_of, texture_set
from imgrove.images.picture import Picture
from imgrove.search import sets as set_search

from helpers import imgrove

Y, X = np.mgrid[:150, :150]
LAYOUT = np.where(np.hypot(X - 75, Y - 75) < 38, 2, X > 75)  # two halves under a disc


def picture(values):
    image = Image.fromarray(np.uint8(values))
    return Picture(image, *image.size)


def test_mean_shift_recovers_noisy_colour_regions():
    colours = np.array([(200, 60, 60), (60, 160, 80), (70, 80, 200)])[LAYOUT]
    noisy = colours + np.random.default_rng(0).normal(0, 5, colours.shape)
    labels = mean_shift_regions(colours_of(picture(noisy).pixels))
    assert adjusted_rand_score(LAYOUT.ravel(), labels.ravel()) > 0.98


def test_jseg_recovers_textures_that_mean_shift_breaks_up():
    palettes = np.array(
        [
            [(220, 40, 40), (250, 250, 250)],
            [(20, 20, 20), (250, 250, 250)],
            [(220, 40, 40), (40, 60, 220)],
        ]
    )
    luv = colours_of(picture(palettes[LAYOUT, (X // 3 + Y // 3) % 2]).pixels)
    assert adjusted_rand_score(LAYOUT.ravel(), jseg_regions(luv).ravel()) > 0.9
    assert mean_shift_regions(luv).max() > 10


def test_j_follows_its_definition():
    classes = np.random.default_rng(0).integers(4, size=(12, 14)).astype(np.int32)
    found = j_image(classes, 1)
    for centre in [(6, 6), (0, 0), (11, 5)]:
        places = np.array([p for p in WINDOW + centre if (p >= 0).all() and (p < (12, 14)).all()])
        kinds = classes[tuple(places.T)]
        within = sum(places[kinds == c].var(axis=0).sum() * np.sum(kinds == c) for c in set(kinds))
        total = places.var(axis=0).sum() * len(places)
        assert found[centre] == pytest.approx((total - within) / within, rel=1e-4)


def test_window_statistics_match_scikit_image():
    grey = np.random.default_rng(0).integers(60, 120, (16, 20)).astype(np.uint8)
    counts = graycomatrix(grey[4:12, 8:16] // 8, [1], [0, np.pi / 2], 32, symmetric=True)
    counts = counts.sum(axis=3, keepdims=True)
    shares, (i, j) = counts[..., 0, 0] / counts.sum(), np.mgrid[:32, :32]
    expected = [graycoprops(counts, name).item() for name in ("ASM", "entropy", "contrast")]
    expected.append((shares / (1 + abs(i - j))).sum())
    np.testing.assert_allclose(window_statistics(grey)[1, 2], expected)


def test_texture_comes_only_from_windows_inside_a_region():
    pixels = picture(np.where(X < 75, 100, (X + Y) % 2 * 200).repeat(2, 0).repeat(2, 1)).pixels
    labels = np.where(X == 100, 2, X >= 75).astype(np.int32)
    labels[0, 0] = 3
    points, weights = texture_set(pixels, labels)
    np.testing.assert_allclose(points[0], [1, 0, 0, 1, 0, 0, 0, 0], atol=1e-6)
    np.testing.assert_allclose(points[2, :4], points[1, :4], rtol=0.01)  # too thin for any
    assert np.isfinite(points).all()
    assert weights[2] == 1 / 150


@pytest.mark.parametrize("name", ["regions", "parts", "strokes"])
@pytest.mark.parametrize("size", [(1, 1), (300, 200), (2, 900)])
def test_a_picture_of_one_colour_is_one_region(model, name, size):
    space = feature_space(name)
    found = space.describe(Picture(Image.new("RGB", size, "teal"), *size))
    assert np.linalg.norm(found.vector) == pytest.approx(1, abs=1e-4)
    for sets in space.unpack(found.sets[None]):
        assert np.count_nonzero(sets.weights) == 1
        assert np.isfinite(sets.points).all()


@pytest.fixture(scope="module")
def collages(model, tmp_path_factory):
    """The library, and the drawn shape in each quarter of each image."""
    root, rng = tmp_path_factory.mktemp("collages"), np.random.default_rng(0)
    draw_collection(root / "drawn", copies=2)
    (root / "images").mkdir()
    files, shapes = sorted((root / "drawn").glob("*.png")), []
    for number in range(40):
        collage, chosen = Image.new("RGB", (320, 320), "white"), [None] * 4
        for quarter, file in zip(rng.permutation(4)[:2], rng.choice(files, 2), strict=True):
            collage.paste(Image.open(file), (quarter % 2 * 160, quarter // 2 * 160))
            chosen[quarter] = file.stem.split("-")[2]
        collage.save(root / "images" / f"{number:02}.png")
        shapes.append(chosen)
    library = Library.open(root / "images", root / "store")
    library.update(["dinov2-small", "parts", "regions"], progress=False)
    return library, shapes


def test_a_box_finds_its_content_and_says_where(collages):
    library, shapes = collages
    for image, chosen in enumerate(shapes):
        quarter = next(place for place, shape in enumerate(chosen) if shape)
        for hit in library.nearest(image, 3, region=(quarter % 2 / 2, quarter // 2 / 2, 0.5, 0.5)):
            x, y, width, height = hit.region
            pointed_at = (x + width / 2 > 0.5) + 2 * (y + height / 2 > 0.5)
            assert shapes[hit.id][pointed_at] == chosen[quarter]


def test_a_match_is_boxed_whole_but_without_a_far_scrap():
    left, right, far = [0, 0, 0.25, 0.5], [0.25, 0, 0.5, 0.5], [0.5, 0.5, 1, 1]
    found = set_search._enclosing(np.array([left, right, far]), np.array([0.4, 0.28, 0.32]))
    assert found == (0, 0, 0.5, 0.5)


@pytest.mark.parametrize("using", ["parts", "regions"])
def test_set_spaces_search_cluster_and_learn(collages, using, monkeypatch):
    library, _ = collages
    by_id = library.nearest(3, 5, using)
    assert library.nearest(library.paths(3)[0], 6, using) == [(3, 1, None), *by_id]
    assert library.nearest(3, None, using, radius=1 - by_id[2].score) == by_id[:3]
    assert library.nearest(library.vectors(using)[3], 1, using)[0].id == 3
    assert len(library.cluster(3, name=using, using=using).clusters()) == 3
    assert len(library.search([3], using=using).next(5)) == 5
    for name, value in [("EXACT_IMAGES", 0), ("CANDIDATES", 25), ("BACKGROUND", 5)]:
        monkeypatch.setattr(set_search, name, value)
    assert library.nearest(3, 1, using)[0].id == by_id[0].id


def test_parts_share_the_embeddings_pass_and_take_little_room(folder, tmp_path, monkeypatch):
    session, calls = dinov2.session, []
    monkeypatch.setattr(dinov2, "session", lambda tokens: calls.append(1) or session(tokens))
    library = Library.open(folder, tmp_path / "store")
    library.update(["dinov2-small", "parts"], progress=False)
    assert len(calls) == 2 + len(library)
    alone = Library.open(folder, tmp_path / "alone")
    alone.update(progress=False)
    np.testing.assert_array_equal(alone.vectors(), library.vectors())
    assert sum(f.stat().st_size for f in library.store.glob("cache/parts*/*")) <= 4000 * len(
        library
    )


@pytest.mark.parametrize(
    ("region", "message"),
    [
        ((0.2, 0.2, 0, 0.5), "empty"),
        ((0.8, 0, 0.5, 0.5), "outside"),
        ((10, 20, 100, 100), "fractions"),
        ((-0.1, 0, 0.5, 0.5), "outside"),
        ((0, 0, np.nan, 1), "four numbers"),
        ("0,0,1,1", "four numbers"),
    ],
)
def test_bad_boxes_are_refused(collages, region, message):
    with pytest.raises(InputError, match=message):
        collages[0].nearest(0, region=region)


def test_a_box_on_the_command_line_and_in_other_spaces(collages):
    library, _ = collages
    box, file = (0.5, 0, 0.5, 0.5), library.paths(0)[0]
    result = imgrove(
        "search", "--store", library.store, "--like", file, "--region", "0.5,0,0.5,0.5", "--json"
    )
    assert [tuple(row["region"]) for row in json.loads(result.stdout)] == [
        hit.region for hit in library.nearest(file, region=box)
    ]
    assert library.nearest(file, 1, "dinov2-small", (0, 0, 1, 1))[0].id == 0
    assert len(library.nearest(0, region=(1, 1, 1e-9, 1e-9))) == 10
    with pytest.raises(InputError, match="not a vector"):
        library.nearest(library.vectors()[0], region=box)


def test_the_experiment_on_regions(model, tmp_path):
    draw_collection(tmp_path / "images", copies=3)
    for path in list((tmp_path / "images").glob("*.png")):
        (subfolder := path.parent / path.stem.split("-")[1]).mkdir(exist_ok=True)
        path.rename(subfolder / path.name)
    result = imgrove(
        "experiment", "regions", tmp_path / "images", "--out", tmp_path / "out", "--json"
    )
    rows = {row["system"]: row for row in json.loads(result.stdout)}
    assert rows["colour in LUV, unscaled"]["precision"] > rows["texture alone"]["precision"]
    assert len(rows) == 9
    assert (tmp_path / "out" / "regions.png").exists()
