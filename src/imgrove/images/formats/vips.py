"""Reads through libvips, which can reduce a picture without ever holding it whole."""

from typing import Any

import numpy as np

from imgrove.images.depth import Values
from imgrove.images.picture import reduction
from imgrove.images.sources import Source

OPTIONS = {"access": "sequential", "fail_on": "truncated", "unlimited": True}


def png(source: Source, least_side: int) -> Values:
    import pyvips

    return _reduced(pyvips.Image.pngload_source(_given(source), **OPTIONS), least_side)


def tiff_page(source: Source, page: int, least_side: int) -> Values:
    import pyvips

    return _reduced(pyvips.Image.tiffload_source(_given(source), page=page, **OPTIONS), least_side)


def is_whole_jpeg(content: bytes) -> bool:
    """Pillow would fill in what is missing before an end marker. libvips can be told to object."""
    import pyvips

    try:
        pyvips.Image.jpegload_buffer(content, access="sequential", fail_on="warning").avg()
    except pyvips.Error:
        return False
    return True


def _given(source: Source) -> Any:
    import pyvips

    if isinstance(source, bytes):
        return pyvips.Source.new_from_memory(source)
    with source.open("rb") as file:  # a name need not be valid Unicode
        return pyvips.Source.new_from_descriptor(file.fileno())


def _reduced(image: Any, least_side: int) -> Values:
    width, height = image.width, image.height
    factor = max(2, reduction(width, height, least_side), width * height >> 26)
    factor = min(factor, width, height)
    small = image.shrink(factor, factor)
    if small.interpretation == "cmyk":
        return Values(np.asarray(small.numpy())[..., :4], is_ink=True)
    is_colour = small.interpretation in ("srgb", "rgb16", "scrgb")
    return Values(np.atleast_3d(small.numpy()), is_colour, small.hasalpha() and small.bands <= 4)
