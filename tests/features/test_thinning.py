import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from imgrove.features.strokes.thinning import centre_line

AROUND = np.ones((3, 3))


@st.composite
def masks(draw):
    """From speckle to wide blots, which also touch the border."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    shape = draw(st.sampled_from([(1, 1), (2, 30), (40, 25), (48, 48)]))
    field = ndimage.gaussian_filter(rng.normal(size=shape), draw(st.sampled_from([0, 1, 3])))
    return field >= np.quantile(field, draw(st.sampled_from([0.2, 0.5, 0.8])))


def parts_and_holes(mask):
    return ndimage.label(mask, AROUND)[1], ndimage.label(~np.pad(mask, 1))[1] - 1


@given(masks())
def test_each_part_and_each_hole_is_kept(mask):
    given_mask = mask.copy()
    line = centre_line(mask)
    np.testing.assert_array_equal(mask, given_mask)
    assert not (line & ~mask).any()
    assert parts_and_holes(line) == parts_and_holes(mask)
    parts, count = ndimage.label(mask, AROUND)
    assert len(set(parts[line])) == count


@given(masks())
def test_thinning_again_changes_nothing(mask):
    line = centre_line(mask)
    np.testing.assert_array_equal(centre_line(line), line)


@given(masks())
def test_two_by_two_pixels_remain_only_where_lines_meet(mask):
    line = np.pad(centre_line(mask), 2)
    squares = line[:-1, :-1] & line[1:, :-1] & line[:-1, 1:] & line[1:, 1:]
    for row, column in np.argwhere(squares):
        surroundings = line[row - 1 : row + 3, column - 1 : column + 3].copy()
        surroundings[1:3, 1:3] = False
        assert surroundings.sum() >= 3


@pytest.mark.parametrize("degrees", range(0, 180, 15))
@pytest.mark.parametrize("pen", [2, 5, 9])
def test_a_stroke_becomes_its_middle_line_one_pixel_wide(degrees, pen):
    y, x = np.mgrid[-40:41, -40:41]
    turned = (x + 1j * y) * np.exp(-1j * np.radians(degrees))
    beyond_ends = (abs(turned.real) - 30).clip(0)
    line = centre_line(np.hypot(beyond_ends, turned.imag) <= pen / 2)
    neighbours = ndimage.convolve(line.astype(int), AROUND)[line] - 1
    assert sorted(neighbours) == [1, 1] + [2] * (line.sum() - 2)
    assert abs(turned.imag[line & (beyond_ends == 0)]).max() < 1
    assert np.ptp(turned.real[line]) > 60 - pen


def test_a_blank_stays_blank():
    np.testing.assert_array_equal(centre_line(np.zeros((3, 4), bool)), np.zeros((3, 4), bool))
