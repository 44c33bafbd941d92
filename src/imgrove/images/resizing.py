"""Brings pictures of any size to one area."""

import numpy as np
from PIL import Image


def with_area(pixels: Image.Image, side: int) -> Image.Image:
    """The area of a square of this side, in the picture's own shape, up to 16 by 1."""
    stretch = np.sqrt(np.clip(pixels.width / pixels.height, 1 / 16, 16))
    return pixels.resize((round(side * stretch), round(side / stretch)), Image.Resampling.BILINEAR)
