"""Cuts a picture into the square patches that a vision transformer reads."""

import numpy as np
from PIL import Image

from imgrove.arrays import Floats


def patches_of(pixels: Image.Image, side: int, patch: int, resampling: Image.Resampling) -> Floats:
    """(1, patches, values) of the whole frame, from 0 to 255."""
    grid, values = side // patch, np.asarray(pixels.resize((side, side), resampling))
    patches = values.reshape(grid, patch, grid, patch * 3).swapaxes(1, 2)
    return patches.astype(np.float32, order="C").reshape(1, grid * grid, -1)
