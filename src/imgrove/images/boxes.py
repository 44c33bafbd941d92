"""A box on an upright picture."""

import math

from imgrove.images.decoder import decode
from imgrove.images.picture import LEAST_SIDE, Picture
from imgrove.images.sources import Source

Box = tuple[float, float, float, float]  # left, top, width and height, as fractions


def decode_box(source: Source, box: Box, page: int = 0) -> Picture:
    """What lies in the box, in as much detail as a whole picture would have."""
    left, top, across, down = box
    whole = decode(source, math.ceil(LEAST_SIDE / max(min(across, down), 0.02)), page)
    pixels = whole.pixels
    x = min(int(left * pixels.width), pixels.width - 1)
    y = min(int(top * pixels.height), pixels.height - 1)
    right = max(x + 1, round((left + across) * pixels.width))
    bottom = max(y + 1, round((top + down) * pixels.height))
    return whole._replace(
        pixels=pixels.crop((x, y, right, bottom)),
        width=math.ceil(across * whole.width),
        height=math.ceil(down * whole.height),
    )
