"""Reduces a very large PNG or TIFF while reading it, so that it is never whole in memory."""

from operator import add
from typing import Any

import numpy as np
from PIL import Image

from imgrove.errors import UnreadableImageError
from imgrove.images.opening import Source


def reduced(source: Source, header: Any, factor: int) -> Image.Image:
    import pyvips

    options = {"access": "sequential", "fail_on": "truncated"}
    if isinstance(source, bytes):
        given = pyvips.Source.new_from_memory(source)
    else:
        with source.open("rb") as file:  # a name need not be valid Unicode
            given = pyvips.Source.new_from_descriptor(file.fileno())
    if header.format == "TIFF":
        tags, size = (
            header.tag_v2,
            len(source) if isinstance(source, bytes) else source.stat().st_size,
        )
        # Its strips or tiles. What lies past the end, libtiff would silently leave blank.
        if max(map(add, tags.get(273) or tags[324], tags.get(279) or tags[325])) > size:
            raise UnreadableImageError("image file is truncated")
        image = pyvips.Image.tiffload_source(given, page=header.tell(), unlimited=True, **options)
    else:
        image = pyvips.Image.pngload_source(given, unlimited=True, **options)
    values = image.shrink(factor, factor).numpy()
    if values.dtype != np.uint8 and image.bands == 1:
        return Image.fromarray(values.astype(np.float32))
    if values.dtype != np.uint8:
        top = np.iinfo(values.dtype).max if values.dtype.kind == "u" else max(1, values.max())
        values = (values / top * 255).clip(0, 255).round().astype(np.uint8)
    if image.interpretation == "cmyk":
        return Image.frombytes("CMYK", values.shape[1::-1], values[..., :4].tobytes())
    return Image.fromarray(values[..., :4] if image.bands > 4 else values)
