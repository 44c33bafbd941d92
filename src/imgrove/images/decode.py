"""Turns a file into an upright sRGB picture, as a viewer would show it."""

import io
import threading
from contextlib import nullcontext, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from imgrove.images.colour import to_srgb
from imgrove.images.huge import reduced
from imgrove.images.opening import Source, opened
from imgrove.images.raw import is_raw, preview

THUMBNAIL_SIDE = 192
LEAST_SIDE = 224  # one size for all feature spaces, so that none depends on which others there are
LARGE_PIXELS = 64_000_000  # such pictures are decoded one at a time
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

_one_large_picture = threading.Lock()


class Picture(NamedTuple):
    pixels: Image.Image  # RGB, perhaps reduced
    width: int  # of the upright original
    height: int
    captured: str | None = None  # ISO time, by the camera's clock

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


def decode(source: Source, least_side: int = LEAST_SIDE, page: int = 0) -> Picture:
    """Decode at the least cost that leaves `least_side` pixels each way."""
    held = 1
    if isinstance(source, Path) and is_raw(source):
        source, held = preview(source)
    with opened(source, page) as image:
        (width, height), format = image.size, image.format
        large = width * height > LARGE_PIXELS
        streamed = large and format in ("PNG", "TIFF")
        with _one_large_picture if large else nullcontext():
            image.draft(None, (least_side, least_side))
            exif = _exif(image, streamed)
            orientation = exif.get(ExifTags.Base.Orientation, held)
            if streamed:
                factor = max(2, min(width, height) // (2 * least_side), width * height >> 26)
                small = reduced(source, image, min(factor, width, height))
                small.info["icc_profile"] = image.info.get("icc_profile")
            pixels = to_srgb(small if streamed else image, least_side)
        captured = _capture_time(exif)
    # Pillow's TIFF reader gives the upright size, and the upright pixels if it reads them.
    if (turn := UPRIGHTING.get(orientation)) is not None and (streamed or format != "TIFF"):
        pixels = pixels.transpose(turn)
    if orientation in (5, 6, 7, 8) and format != "TIFF":
        width, height = height, width
    return Picture(pixels, width, height, captured)


def picture_of(image: Image.Image, least_side: int) -> Picture:
    """From an image in memory, which is taken to be upright."""
    return Picture(to_srgb(image, least_side), *image.size)


def thumbnail(picture: Picture, side: int = THUMBNAIL_SIDE) -> bytes:
    """A small JPEG of the whole frame."""
    small = picture.pixels
    scale = side / max(small.size)
    if scale < 1:
        size = (max(1, round(small.width * scale)), max(1, round(small.height * scale)))
        small = small.resize(size, Image.Resampling.HAMMING)
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=82, comment=b"")
    return buffer.getvalue()


def _exif(image: Any, header_only: bool) -> dict[int, Any]:
    """Damaged tags do not make a picture unreadable. A PNG would be loaded to look for them."""
    if image.format == "PNG" and not header_only:
        image.load()
    with suppress(Exception):
        exif = Image.Image.getexif(image)
        tags: dict[int, Any] = {ExifTags.Base.Orientation: exif.get(ExifTags.Base.Orientation)}
        with suppress(Exception):
            tags |= exif.get_ifd(ExifTags.IFD.Exif)
        return {tag: value for tag, value in tags.items() if isinstance(value, int | str)}
    return {}


def _capture_time(exif: dict[int, Any]) -> str | None:
    with suppress(ValueError):
        text = str(exif.get(ExifTags.Base.DateTimeOriginal))[:19]
        return datetime.strptime(text, "%Y:%m:%d %H:%M:%S").isoformat()
    return None
