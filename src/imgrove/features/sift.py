"""SIFT descriptors of an image's interest points, over a choice of colour channels."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.features.geometry import with_area

DETECTED_SIDE, DESCRIBED_SIDE = 128, 160  # of a square with the resized picture's area
MAX_POINTS = 200
LAYERS, BASE_SIZE = 3, 3.2  # OpenCV's layers in an octave, and the size of a point in the first
DARK = 8.0  # added to a divisor, so that the noise of dark pixels is not taken for colour

GREY = np.full((1, 3), 1 / 3, np.float32)
OPPONENT = np.array([[1 / 2, -1 / 2, 0], [1 / 4, 1 / 4, -1 / 2], *GREY], np.float32)
GAUSSIAN = np.array([[0.06, 0.63, 0.27], [0.3, 0.04, -0.35], [0.34, -0.6, 0.17]], np.float32)


def _normalised_rg(rgb: Floats) -> Floats:
    grey = rgb @ GREY[0]
    return np.array([grey, *(85 * (rgb.T[:2] + DARK) / (grey + DARK))])


def _colour_invariants(rgb: Floats) -> Floats:
    energy = GAUSSIAN @ rgb.T
    return np.array([energy[0], *(128 + 128 * energy[1:] / (energy[0] + DARK))])


# From (pixels, 3) values to (channels, pixels), all from 0 to 255. SIFT ignores a channel's scale.
CHANNELS: dict[str, Callable[[Floats], Floats]] = {
    "sift": lambda rgb: GREY @ rgb.T,
    "rgsift": _normalised_rg,  # equation 2.1 of Lai's thesis
    "csift": _colour_invariants,  # 2.39
    "rgbsift": lambda rgb: rgb.T,
    "opponentsift": lambda rgb: OPPONENT @ rgb.T + [[127.5], [127.5], [0]],  # 2.2
}


def descriptors(pixels: Image.Image, kind: str) -> Floats:
    """(points, 128 × channels). A picture with no interest point is described at its centre."""
    small, large = with_area(pixels, DETECTED_SIDE), with_area(pixels, DESCRIBED_SIDE)
    sift = cv2.SIFT.create(MAX_POINTS, LAYERS, contrastThreshold=0.01)
    scale = DESCRIBED_SIDE / DETECTED_SIDE
    points = [
        _point(found.pt[0] * scale, found.pt[1] * scale, found.size * scale, found.angle)
        for found in sift.detect(np.asarray(small.convert("L")))
    ] or [_point(large.width / 2, large.height / 2, 4 * BASE_SIZE, 0)]
    channels = CHANNELS[kind](np.asarray(large, np.float32).reshape(-1, 3))
    planes = np.rint(channels).clip(0, 255).astype(np.uint8).reshape(-1, large.height, large.width)
    return np.hstack([sift.compute(plane, points)[1] for plane in planes])


def _point(x: float, y: float, size: float, angle: float) -> cv2.KeyPoint:
    """Never in the doubled octave that detection uses: building it again costs most of the time."""
    octave, layer = divmod(max(0, round(LAYERS * np.log2(size / BASE_SIZE))), LAYERS)
    return cv2.KeyPoint(x, y, size, angle, 0, octave | layer << 8)
