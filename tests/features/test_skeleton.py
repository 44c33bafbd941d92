import io
import json
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree

import imgrove
from imgrove.base.errors import InputError
from imgrove.experiments.frames import figures

from helpers import imgrove as command

LETTERS = {
    "A": [[(1, 9), (5, 1), (9, 9)], [(2.5, 6), (7.5, 6)]],
    "E": [[(8, 1), (2, 1), (2, 9), (8, 9)], [(2, 5), (7, 5)]],
    "N": [[(2, 9), (2, 1), (8, 9), (8, 1)]],
    "T": [[(1, 1), (9, 1)], [(5, 1), (5, 9)]],
    "Z": [[(2, 1), (8, 1), (2, 9), (8, 9)]],
}


def written(paths, scale=20, pen=5, offset=(20, 20), side=240):
    draw = ImageDraw.Draw(image := Image.new("L", (side, side), 255))
    for path in paths:
        draw.line([tuple(point) for point in np.array(path) * scale + offset], 0, pen, "curve")
    return image


def along(segments):
    return np.linspace(segments[:, 0], segments[:, 1], 150).reshape(-1, 2)


def gaps(a, b):
    return max(KDTree(a).query(b)[0].mean(), KDTree(b).query(a)[0].mean())


TRUTH = along(np.array([pair for path in LETTERS["A"] for pair in pairwise(path)]) * 20.0 + 20)
INK = 1 - np.asarray(written(LETTERS["A"])) / 255
Y, X = np.mgrid[:240, :240] / 240
NOISE = np.random.default_rng(0).normal(size=INK.shape)
SCANS = {
    "clean": 255 * (1 - INK),
    "light on dark": 20 + 200 * INK,
    "pencil on grey paper": 150 - 45 * INK + 3 * NOISE,
    "uneven light": (250 - 190 * X * (1 - Y / 3)) * (1 - 0.6 * INK),
    "vignette": (240 - 330 * ((X - 0.5) ** 2 + (Y - 0.5) ** 2)) * (1 - 0.6 * INK),
    "sharp shadow": np.where(X + Y / 3 < 0.55, 110, 240) * (1 - 0.8 * INK),
    "speckle": 255 * ((INK > 0.5) == (np.abs(NOISE) > 2.33)),
    "gaps": 255 * (1 - INK * (np.sin(Y * 60) > -0.95)),
    "thick pen": np.asarray(written(LETTERS["A"], pen=19)),
    "hairline": np.asarray(written(LETTERS["A"], pen=1)),
    "transparent": np.dstack([0 * INK] * 3 + [255 * INK]),
}


@pytest.mark.parametrize("name", SCANS)
def test_real_scans_give_the_same_few_segments(name):
    found = imgrove.skeleton(np.uint8(SCANS[name]))
    assert found.line_like
    assert 3 <= len(found.segments) <= 7
    assert gaps(along(found.segments), TRUTH) < (3 if name == "thick pen" else 1.5)
    assert set(found.joins.ravel()) == set(range(len(found.segments)))


def test_a_large_file_is_answered_in_its_own_coordinates(tmp_path):
    written(LETTERS["A"], 300, 40, (300, 300), 3600).save(tmp_path / "large.jpg")
    assert gaps(along(imgrove.skeleton(tmp_path / "large.jpg").segments) / 15, TRUTH) < 1


@pytest.mark.parametrize(
    "values", [0 * X, 200 + 3 * NOISE, 80 + 150 * X, 255 * (NOISE < 2.3), [[7]]]
)
def test_a_blank_image_has_an_empty_skeleton(values):
    found = imgrove.skeleton(np.uint8(values))
    assert (found.segments.shape, found.joins.shape, found.splines()) == ((0, 2, 2), (0, 2), [])


def test_photographs_and_filled_shapes_are_not_line_like():
    rng = np.random.default_rng(0)
    clouds = gaussian_filter(rng.normal(size=(900, 1200)), 6)
    disc, square = np.hypot(X - 0.5, Y - 0.5) < 0.3, np.maximum(abs(X - 0.5), abs(Y - 0.5)) < 0.3
    for given_ in (
        clouds,
        rng.random((700, 700, 3)),
        disc,
        ~square,
        np.argwhere(disc),
        rng.random((3000, 2)),
    ):
        assert not imgrove.skeleton(given_).line_like


@given(st.integers(0, 10**6), st.floats(0.01, 1000))
def test_points_give_the_same_skeleton_in_any_order_place_and_size(seed, scale):
    rng, points = np.random.default_rng(seed), figures.spiral()
    order, first = rng.permutation(len(points)), imgrove.skeleton(points, seed=seed)
    second = imgrove.skeleton(points[order] * scale + 5, seed=seed)
    np.testing.assert_allclose((second.segments - 5) / scale, first.segments, atol=1e-5)
    np.testing.assert_array_equal(second.labels, first.labels[order])
    assert gaps(along(first.segments), points) < 0.45
    for segment, ends in enumerate(first.segments):
        assert KDTree(along(ends[None])).query(points[first.labels == segment])[0].max() < 1.5


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=30))
def test_tiny_and_coincident_sets_end(points):
    found = imgrove.skeleton(points)
    assert np.isfinite(found.segments).all()
    assert set(found.labels) == set(range(len(found.segments)))
    assert all(np.isfinite(pieces).all() for pieces in found.splines())


def test_a_larger_n_gives_fewer_segments_on_points_and_on_images():
    drawn = written([figures.spiral().tolist()], 5, 3, (120, 120))
    for curve in (figures.sine(), drawn):
        counts = [len(imgrove.skeleton(curve, n).segments) for n in (0, 1, 2)]
        assert counts[0] > counts[1] > counts[2] >= 5


def test_speckle_among_points_is_left_out():
    strays = np.random.default_rng(0).uniform((0, 4), (12, 12), (6, 2))
    found = imgrove.skeleton(np.vstack([figures.sine(), strays]))
    assert np.flatnonzero(found.labels < 0).tolist() == list(range(600, 606))


def test_splines_smooth_curves_and_keep_corners():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    found = imgrove.skeleton(np.c_[np.cos(angles), np.sin(angles)])
    (pieces,), (curve,) = found.splines(), found.curves()
    np.testing.assert_allclose(pieces[0, 0], pieces[-1, 3])
    rough, smooth = (
        abs(np.linalg.norm(p, axis=1) - 1).mean() for p in (along(found.segments), curve)
    )
    assert smooth < rough / 3
    assert len(imgrove.skeleton(written(LETTERS["Z"])).splines()) == 3


@pytest.mark.parametrize(
    "bad", [[[0, np.nan]] * 3, [[1, 2], [3]], np.zeros((3, 3, 7)), "no-such.png", None]
)
def test_bad_input_is_refused(bad):
    with pytest.raises(InputError):
        imgrove.skeleton(bad)


def test_the_command_writes_three_formats(tmp_path):
    files = [tmp_path / "a" / "N.png", tmp_path / "b" / "N.png"]
    for file in files:
        file.parent.mkdir()
        written([*LETTERS["T"], [(1, 4), (1, 9)]]).save(file)
    assert len(ElementTree.parse(io.StringIO(command("skeleton", files[0]).stdout)).getroot()) == 3
    assert len(json.loads(command("skeleton", files[0], "--json").stdout)["segments"]) == 3
    arguments = (
        "skeleton",
        tmp_path / "gone.png",
        *files,
        "--out",
        tmp_path / "out",
        "--format",
        "png",
    )
    result = command(*arguments)
    assert (result.returncode, "gone.png" in result.stderr) == (1, True)
    assert [Image.open(path).size for path in result.stdout.splitlines()] == [(1024, 1024)] * 2
    assert "not overwritten" in command(*arguments).stderr


def test_strokes_ignore_position_size_and_pen(tmp_path):
    rng, names = np.random.default_rng(0), sorted(LETTERS) * 6
    for number, name in enumerate(names):
        paths = [path + rng.normal(0, 0.3, np.shape(path)) for path in LETTERS[name]]
        image = written(paths, rng.uniform(7, 18), int(rng.integers(1, 10)), rng.uniform(10, 50, 2))
        image.save(tmp_path / f"{number:02}.png")
    library = imgrove.Library.open(tmp_path)
    library.update(["strokes"], progress=False)
    for image, name in enumerate(names):
        assert {names[hit.id] for hit in library.nearest(image, 5)} == {name}
    assert len(set(zip(names, library.cluster(5).labels(), strict=True))) == 5
    assert {names[hit.id] for hit in library.search([0, 5]).next(4)} == {names[0]}


def test_the_papers_experiments(tmp_path):
    rows = json.loads(command("experiment", "skeleton", "--out", tmp_path, "--json").stdout)
    ours, theirs = (
        {(r["object"], r["n"]): r for r in rows if r["method"] == m} for m in ("GFI", "MKL")
    )
    assert all(ours[case]["stray"] < theirs[case]["stray"] for case in [("spiral", 1), ("sign", 1)])
    assert (ours["capsules", 1]["segments"], ours["capsules", 1]["adjusted_rand"]) == (9, 1)
    assert (tmp_path / "skeleton.png").exists()


@pytest.mark.parametrize("radius", [0.3, 0.4, 0.45, 0.495])
def test_a_filled_shape_may_cover_most_of_the_picture(radius):
    disc = np.hypot(X - 0.5, Y - 0.5) < radius
    square = np.maximum(abs(X - 0.5), abs(Y - 0.5)) < radius
    for pixels in (~disc, disc, ~square, 200 - 150 * disc + 3 * NOISE):
        assert not imgrove.skeleton(pixels).line_like


def test_a_tightly_cropped_ring_has_its_skeleton_on_the_ink():
    found = imgrove.skeleton(abs(np.hypot(X - 0.5, Y - 0.5) - 0.38) > 0.115)
    assert found.line_like
    assert abs(np.linalg.norm(found.points / 240 - 0.5, axis=1) - 0.38).max() < 0.03


@pytest.mark.parametrize("margin", [4, 18])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_frame_or_a_desk_around_the_page_is_no_paper(margin, sign):
    page = SCANS["clean"][margin:-margin, margin:-margin]
    found = imgrove.skeleton(sign * np.pad(page, margin))
    assert found.line_like
    assert KDTree(along(found.segments)).query(TRUTH)[0].mean() < 1.5


def test_a_body_with_limbs_is_not_line_like_but_a_drawing_with_a_blot_is():
    limbs = [[(0, 2), (3, 4), (7, 4), (10, 1)], *([(x, 4), (x, 9)] for x in (3, 4, 6, 7))]
    animal, blotted = written(limbs, pen=3), written(LETTERS["E"])
    ImageDraw.Draw(animal).ellipse((65, 75, 175, 125), 0)
    ImageDraw.Draw(blotted).ellipse((170, 32, 186, 48), 0)
    assert not imgrove.skeleton(animal).line_like
    assert imgrove.skeleton(blotted).line_like


def test_crossing_strokes_join_and_stay_two_curves():
    cross = written([[(1, 1), (9, 9)], [(1, 9), (9, 1)]], pen=3)
    for seed in range(100):
        found = imgrove.skeleton(cross, seed=seed)
        assert (found.joins.tolist(), len(found.splines())) == ([[0, 1]], 2), seed
    assert not len(imgrove.skeleton(written([[(1, 1), (9, 1)], [(5, 4), (5, 9)]])).joins)


def test_masks_and_ink_that_differs_only_in_hue():
    mask = np.uint8(INK)
    coloured = np.uint8([(0, 130, 0), (255, 0, 0)])[mask]
    for pixels in (mask, Image.fromarray(mask), np.dstack([0 * mask] * 3 + [mask]), coloured):
        assert gaps(along(imgrove.skeleton(pixels).segments), TRUTH) < 1.5


def test_a_sparse_arm_is_no_speckle():
    dense, sparse = np.linspace((0, 0), (100, 0), 1000), np.linspace((0, 1), (0, 100), 100)
    strays = np.random.default_rng(0).uniform(30, 100, (10, 2))
    found = imgrove.skeleton(np.vstack([dense, sparse, strays]))
    assert np.flatnonzero(found.labels < 0).tolist() == list(range(1100, 1110))
    assert (len(found.segments), len(found.joins)) == (2, 1)


@pytest.mark.parametrize(("letter", "strokes"), [("N", 3), ("T", 2)])
def test_corners_seldom_leave_a_scrap(letter, strokes):
    drawn = written(LETTERS[letter])
    counts = [len(imgrove.skeleton(drawn, seed=seed).segments) for seed in range(30)]
    assert counts.count(strokes) >= 26
