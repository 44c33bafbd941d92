"""JPEG XL, decoded by libjxl. Its size is read here first, so that the limit holds."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO

import numpy as np
from PIL import Image

from imgrove.images import depth, extras
from imgrove.images.formats.pillow import exif_tags
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.images.sources import check_size, decoding, room_for

CODESTREAM, CONTAINER = b"\xff\x0a", b"\0\0\0\x0cJXL \r\n\x87\n"
SIDE_BITS = (9, 13, 18, 30)
RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}
MAX_TAG_BYTES = 1 << 20


def is_jpeg_xl(start: bytes) -> bool:
    return start.startswith((CODESTREAM, CONTAINER))


class JpegXlReader:
    format = "JPEG XL"

    def __init__(self, file: BinaryIO) -> None:
        self._content, self.pages = file.read(), [0]
        self._boxes: dict[bytes, bytes] = {}
        for kind, content in _boxes(self._content):
            self._boxes.setdefault(kind, content)
        # A partial codestream starts with its number.
        codestream = self._boxes.get(b"jxlc") or self._boxes.get(b"jxlp", b"")[4:]
        width, height = _size(codestream)
        check_size(width, height, self.format)
        self._pixels = width * height

    def picture(self, page: int, least_side: int) -> Picture:
        with decoding(), room_for(self._pixels):
            return depth.shown(self._interpreted(), least_side)._replace(shot=self._shot())

    def is_deep(self) -> bool:
        with decoding():
            return self._values.dtype != np.uint8

    def has_more_frames(self) -> bool:
        from imagecodecs import jpegxl_decode

        with suppress(Exception):
            return jpegxl_decode(self._content, 1, numthreads=1) is not None
        return False

    def extras(self) -> extras.Extras:
        with decoding():
            return extras.described(self._tagged()) | extras.alpha_band(self._interpreted())

    def _interpreted(self) -> depth.Values:
        bands = self._values.shape[2]
        return depth.Values(self._values, is_colour=bands >= 3, has_alpha=bands in (2, 4))

    @cached_property
    def _values(self) -> np.ndarray:
        """Upright already."""
        from imagecodecs import jpegxl_decode

        return np.atleast_3d(jpegxl_decode(self._content, 0, numthreads=1))

    def _shot(self) -> Shot:
        return Shot.of(exif_tags(self._tagged()), self._boxes.get(b"xml "))

    def _tagged(self) -> Image.Image:
        """An empty image, through which Pillow reads the tags."""
        holder = Image.Image()
        holder.info["exif"] = self._boxes.get(b"Exif", b"")[4:]
        holder.info["xmp"] = self._boxes.get(b"xml ", b"")
        return holder


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The kind and the start of each box. A bare codestream counts as one."""
    if content.startswith(CODESTREAM):
        yield b"jxlc", content[:MAX_TAG_BYTES]
        return
    place = 0
    while place + 8 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, place)
        start = place + 8
        if size == 1:
            (size,) = struct.unpack_from(">Q", content, start)
            start += 8
        end = place + size if size >= 8 else len(content)
        body = content[start : min(end, start + MAX_TAG_BYTES)]
        if kind == b"brob":  # a compressed box, as encoders write tags by default
            from imagecodecs import brotli_decode

            with suppress(Exception):
                yield body[:4], bytes(brotli_decode(body[4:], out=MAX_TAG_BYTES))
        else:
            yield kind, body
        place = end


def _size(codestream: bytes) -> tuple[int, int]:
    """The width and the height, from the bits that follow the signature."""
    bits = int.from_bytes(codestream[2:14], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take(SIDE_BITS[take(2)]) + 1

    is_small = take(1)
    height = side()
    if ratio := take(3):
        across, down = RATIOS[ratio]
        return height * across // down, height
    return side(), height
