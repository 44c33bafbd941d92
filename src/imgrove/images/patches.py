"""Cuts a picture into the square patches that a vision transformer reads."""

import numpy as np
from PIL import Image

from imgrove.arrays import Ints


def patches_of(pixels: Image.Image, side: int, patch: int, resampling: Image.Resampling) -> Ints:
    """(1, patches, values) bytes of the whole frame."""
    grid, values = side // patch, np.asarray(pixels.resize((side, side), resampling))
    patches = values.reshape(grid, patch, grid, patch * 3).swapaxes(1, 2)
    return patches.reshape(1, grid * grid, -1)
