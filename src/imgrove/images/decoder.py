"""Turns a file into an upright sRGB picture, as its own tools would show it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from imgrove.base.errors import UnreadableImageError
from imgrove.images.formats.jpegxl import JpegXlReader, is_jpeg_xl
from imgrove.images.formats.pillow import CommonReader, rendered
from imgrove.images.formats.raw import RawReader
from imgrove.images.picture import LEAST_SIDE, Picture
from imgrove.images.scan import is_raw
from imgrove.images.sources import Reader, Source, decoding, stream

VERSION = 2  # raise it when any file's picture or facts change: updates then read all files again
THUMBNAIL_SIDE = 192
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def opened(source: Source) -> Iterator[Reader]:
    """With only its header read. A file past the limits is refused here."""
    with stream(source) as file:
        with decoding():
            reader = _reader_for(source, file)
        yield reader


def decode(source: Source, least_side: int = LEAST_SIDE, page: int = 0) -> Picture:
    """Decode at the least cost that leaves `least_side` pixels each way."""
    with opened(source) as reader:
        return reader.picture(page, least_side)


def picture_of(image: Image.Image, least_side: int) -> Picture:
    """From an image in memory, which is taken to be upright."""
    return rendered(image, least_side)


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


def _reader_for(source: Source, file: BinaryIO) -> Reader:
    """By its first bytes. Only RAW goes by its name, since most RAW files begin as a TIFF does."""
    if not (start := file.read(12)):
        raise UnreadableImageError("the file is empty")
    file.seek(0)
    if isinstance(source, Path) and is_raw(source):
        return RawReader(file)
    if start.startswith(TIFF_STARTS):
        from imgrove.images.formats.tiff import TiffReader

        return TiffReader(source, file)
    return JpegXlReader(file) if is_jpeg_xl(start) else CommonReader(source, file)
