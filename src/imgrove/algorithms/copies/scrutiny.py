"""Tells whether two pictures that look alike when small differ anywhere, at their own size.

Resizing and compression leave errors all over a picture, and larger ones where it is busy. An
animal or a changed digit leaves an error in one place that nothing elsewhere accounts for.
"""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats, Ints, Numbers

MOST_PIXELS, ALIGNED_SIDE = 4_000_000, 640
BORDER = 3  # pixels that resampling makes up, and that do not count as lost to a crop
ROUNDING = 6.0  # grey levels: an error is measured in this plus the slope around it
LEAST_USUAL, MOST_USUAL = 0.1, 0.4  # more than this all over is not the work of compression
# On the worst error over the usual: of brightness blurred by 2 and 4 pixels, and of colour by 4.
LIMITS = (5.0, 3.5, 8.0)
MOST_OFFSET = 2.5  # grey levels, over the whole picture
MOST_SPREAD = 2.0  # grey levels: the root mean square of the errors, blurred by 2 pixels
FAINT = 64  # levels: where a picture spans fewer, as a mask does, each counts for more
SHARPER = 1.3


class Overlay(NamedTuple):
    """Two pictures on the coarser one's grid, cut to the part that both show."""

    first: Numbers  # (height, width, 3)
    second: Numbers
    first_is_whole: bool  # whether the second shows all that the first does
    second_is_whole: bool
    detail: float  # how many of the second's pixels lie along one of the first's

    def swapped(self) -> "Overlay":
        return Overlay(
            first=self.second,
            second=self.first,
            first_is_whole=self.second_is_whole,
            second_is_whole=self.first_is_whole,
            detail=1 / self.detail,
        )

    def is_close_throughout(self) -> bool:
        """Two small animals of one kind differ all along their outlines, and nowhere by much."""
        gaps = _blurred((_halved(self.first) - _halved(self.second))[..., 0], 0.87)
        return bool(np.sqrt(np.mean(gaps**2)) <= MOST_SPREAD)

    def first_is_sharper(self) -> bool:
        """As an original is than a thumbnail of it that was enlarged again."""
        return _sharpness(self.first) > SHARPER * _sharpness(self.second)


def overlay(first: Numbers, second: Numbers, warp: Floats) -> Overlay:
    """`warp` takes a place in the first picture to the second, as `compare` gives it."""
    shift, stretch = warp[::2], 1 + warp[1::2]
    detail = float((_size(second) * stretch / _size(first)).min())
    scale = min(1, np.sqrt(MOST_PIXELS / _size(first).prod()), detail if detail < 0.98 else 1)
    fixed = _resized(first, _size(first) * scale)
    size, is_uncropped = _size(fixed), np.abs(warp).max() < 0.004
    moving = _resized(second, size if is_uncropped else size / stretch)
    zoom = stretch * _size(moving) / size
    offset = (0.5 + shift - stretch / 2) * _size(moving) + (zoom - 1) / 2
    matrix = _refined(fixed, moving, np.column_stack([np.diag(zoom), offset]))
    moved = cv2.warpAffine(
        moving,
        matrix,
        size.tolist(),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    # The second picture's corners, on the first's grid.
    start = -matrix[:, 2] / matrix.diagonal()
    end = start + _size(moving) / matrix.diagonal()
    beyond, slack = np.concatenate([-start, end - size]), max(BORDER / 2, size.max() / 500)
    left, top = np.ceil(start.clip(0)).astype(int) + BORDER
    right, bottom = np.minimum(end, size).astype(int).clip(BORDER) - BORDER
    return Overlay(
        first=fixed[top:bottom, left:right],
        second=moved[top:bottom, left:right],
        first_is_whole=bool(beyond.min() > -slack),
        second_is_whole=bool(beyond.max() < slack),
        detail=detail,
    )


def are_alike(laid: Overlay) -> bool:
    return bool(laid.first.size) and bool((mismatches(laid) <= (*LIMITS, MOST_OFFSET)).all())


def mismatches(laid: Overlay) -> Floats:
    """(4,) the three measures of `LIMITS`, and the offset."""
    span = min(int(np.ptp(laid.first)), int(np.ptp(laid.second)))
    gain = max(FAINT / max(span, 1), 1)
    first, second = gain * _halved(laid.first), gain * _halved(laid.second)
    gaps = first - second
    tolerance = ROUNDING + np.minimum(_slopes(first), _slopes(second))
    fine = np.abs(_blurred(gaps[..., 0], 0.87)) / tolerance[..., 0]
    coarse = np.abs(_blurred(gaps, 1.94)) / tolerance
    worst = [_standing_out(plane) for plane in (fine, coarse[..., 0], coarse[..., 1:].max(axis=2))]
    return np.array([*worst, abs(gaps[..., 0].mean())])


def _standing_out(errors: Numbers) -> float:
    usual = min(LEAST_USUAL + np.quantile(errors[::2, ::2], 0.9), MOST_USUAL)
    return float(errors.max() / usual)


def _sharpness(picture: Numbers) -> float:
    """The finest detail is left out, since compression and aliasing make some up."""
    return float(cv2.Laplacian(_halved(picture)[..., 0], -1).std())


def _halved(picture: Numbers) -> Numbers:
    """Brightness and two colour differences, blurred by a pixel."""
    return cv2.cvtColor(cv2.pyrDown(picture.astype(np.float32)), cv2.COLOR_RGB2YCrCb)


def _slopes(halved: Numbers) -> Numbers:
    """In levels for each pixel of the full size."""
    across = cv2.Sobel(halved, -1, 1, 0, ksize=1, scale=1 / 4)
    down = cv2.Sobel(halved, -1, 0, 1, ksize=1, scale=1 / 4)
    return _blurred(cv2.magnitude(across, down), 1.5)


def _blurred(values: Numbers, deviation: float) -> Numbers:
    return cv2.GaussianBlur(values, (0, 0), deviation)


def _refined(fixed: Numbers, moving: Numbers, matrix: Floats) -> Floats:
    """To a fraction of a pixel, by the enhanced correlation coefficient (Evangelidis, Psarakis)."""
    step = min(max(fixed.shape) // ALIGNED_SIDE + 1, *fixed.shape[:2], *moving.shape[:2])
    to_full = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]])
    to_small = np.linalg.inv(to_full)
    small = (to_small @ np.vstack([matrix, [0, 0, 1]]) @ to_full)[:2].astype(np.float32)
    until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-6)
    template, target = _grey(fixed, step), _grey(moving, step)
    with suppress(cv2.error):  # a blank picture has nothing to go by
        _, small = cv2.findTransformECCWithMask(
            template,
            target,
            _inner(template),
            _inner(target),
            small.copy(),
            cv2.MOTION_AFFINE,
            until,
        )
    refined = (to_full @ np.vstack([small, [0, 0, 1]]) @ to_small)[:2]
    has_strayed = np.abs(refined - matrix)[:, :2].max() > 0.05
    return matrix if has_strayed else refined


def _grey(picture: Numbers, step: int) -> Numbers:
    width, height = (_size(picture) // step).tolist()
    grey = cv2.cvtColor(picture[: height * step, : width * step], cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)


def _inner(grey: Numbers) -> Numbers:
    """Blurring distorts the very edge, where a crop has cut through a line."""
    mask = np.zeros(grey.shape, np.uint8)
    mask[4:-4, 4:-4] = 1
    return mask


def _resized(picture: Numbers, size: Numbers) -> Numbers:
    width, height = np.maximum(np.rint(size), 1).astype(int).tolist()
    if (height, width) == picture.shape[:2]:
        return picture
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC))


def _size(picture: Numbers) -> Ints:
    return np.array(picture.shape[1::-1])
