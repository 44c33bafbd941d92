"""What decoding gives: an upright sRGB picture, and what its file says about it."""

import hashlib
from typing import NamedTuple

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.images.shots import Shot

LEAST_SIDE = 224  # one size for all feature spaces, so that none depends on which others there are
ORDINARY_LEVELS = np.array([[0, 255]] * 3, np.float32)
Turn = Image.Transpose
UPRIGHTING = {  # by EXIF orientation
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_270,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_90,
}


class Depth(NamedTuple):
    """What is known of a picture's values, where three bytes a pixel cannot hold them."""

    levels: Floats  # (3, 2) the darkest and the brightest value behind red, green and blue
    digest: bytes  # of all the values


class Picture(NamedTuple):
    pixels: Image.Image  # RGB, perhaps reduced
    width: int  # of the upright original
    height: int
    shot: Shot = Shot()
    depth: Depth | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def fingerprint(self) -> bytes:
        """Equal for two files that differ only in their tags."""
        content = hashlib.sha256(b"%d %d " % self.size + self.pixels.tobytes())
        if self.depth:
            content.update(self.depth.digest)
        return content.digest()[:16]

    def upright(self, orientation: object) -> "Picture":
        """From a picture as it is stored."""
        if not isinstance(orientation, int) or orientation not in UPRIGHTING:
            return self
        turned = self._replace(pixels=self.pixels.transpose(UPRIGHTING[orientation]))
        is_sideways = orientation >= 5
        return turned._replace(width=self.height, height=self.width) if is_sideways else turned


def reduction(width: int, height: int, least_side: int) -> int:
    """The whole factor by which a picture can be reduced, and still be resampled well."""
    return max(1, min(width, height) // (2 * least_side))


def exposure(levels: Floats) -> Floats:
    """(..., 3, 2) levels as (..., 6) numbers to learn from: each colour's size and its floor."""
    size = np.abs(levels).max(axis=-1)
    floor = levels[..., 0] / np.maximum(size, np.finfo(np.float32).tiny)
    return np.concatenate([np.log2(size + 1e-6), floor], axis=-1).astype(np.float32)
