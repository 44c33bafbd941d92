"""Pictures brought to the shapes that feature spaces need, and regions back to lines."""

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats, Ints

FINE = 600  # contours follow pixel centres, so coarse labels are first enlarged to about this


def with_area(pixels: Image.Image, side: int) -> Image.Image:
    """The area of a square of this side, in the picture's own shape, up to 16 by 1."""
    stretch = np.sqrt(np.clip(pixels.width / pixels.height, 1 / 16, 16))
    return pixels.resize((round(side * stretch), round(side / stretch)), Image.Resampling.BILINEAR)


def patches_of(pixels: Image.Image, side: int, patch: int, resampling: Image.Resampling) -> Ints:
    """(1, patches, values) bytes of the whole frame."""
    grid, values = side // patch, np.asarray(pixels.resize((side, side), resampling))
    patches = values.reshape(grid, patch, grid, patch * 3).swapaxes(1, 2)
    return patches.reshape(1, grid * grid, -1)


def borders(labels: Ints) -> list[Floats]:
    """Closed (points, 2) lines, in fractions of the width and the height."""
    import cv2

    scale = max(1, FINE // max(labels.shape))
    labels, lines = labels.repeat(scale, 0).repeat(scale, 1), []
    for region in range(labels.max() + 1):
        mask = (labels == region).view(np.uint8)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            lines.append((np.concatenate([contour, contour[:1]])[:, 0] + 0.5) / labels.shape[::-1])
    return lines
