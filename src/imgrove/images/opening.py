"""Reads an image file's bytes and header, within the limits."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pillow_heif
from PIL import Image, UnidentifiedImageError

from imgrove.errors import UnreadableImageError
from imgrove.files import PathLike, absolute
from imgrove.images.raw import is_raw
from imgrove.numerics.threads import SharedSetting

pillow_heif.register_heif_opener()

Source = bytes | Path  # a file too large to hold, or camera RAW, stays on disk

HELD_BYTES, MAX_FILE_BYTES = 64 << 20, 16 << 30
STREAMED = ("JPEG", "MPO", "PNG", "TIFF")  # these can be reduced as they are read
MAX_STREAMED_PIXELS, MAX_PIXELS, MAX_PAGES = 1_000_000_000, 200_000_000, 10_000
# Named, because Pillow would otherwise hand some mislabelled files to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
SUBFILE_TYPE, REDUCED_OR_MASK = 254, 0b101  # a TIFF tag, and its bits for what is no page


def read_file(path: Path) -> Source:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise UnreadableImageError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    return path if size > HELD_BYTES or is_raw(path) else path.read_bytes()


@contextmanager
def reading(path: PathLike) -> Iterator[Source]:
    """A file that the user named. Any failure to read or decode it names it too."""
    try:
        yield read_file(absolute(path))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UnreadableImageError(f"Cannot read {path}: {reason}.") from error


def stream(source: Source) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def digest(source: Source) -> bytes:
    """The identity of an image."""
    with stream(source) as file:
        return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]


def page_digest(of_file: bytes, page: int) -> bytes:
    return hashlib.sha256(of_file + b"page %d" % page).digest() if page else of_file


@contextmanager
def opened(source: Source, page: int = 0) -> Iterator[Any]:
    """With only its header read. Whatever a decoder raises inside names the file's fault."""
    with stream(source) as file, _own_limits:
        try:
            image = _identify(file)
            if page:
                image.seek(page)
            limit = MAX_STREAMED_PIXELS if image.format in STREAMED else MAX_PIXELS
            if image.width * image.height > limit:
                raise UnreadableImageError(
                    f"{image.width:,} x {image.height:,} pixels is past the limit of "
                    f"{limit // 10**6:,} megapixels for {image.format}"
                )
            yield image
        except Exception as error:  # decoders raise every kind of error on damaged files
            raise UnreadableImageError(str(error).strip() or type(error).__name__) from error


def pages(source: Source) -> list[int]:
    """The frames that are images of their own: more than the first only in a TIFF."""
    if isinstance(source, Path) and is_raw(source):
        return [0]
    with opened(source) as image:
        found = [0]
        while image.format == "TIFF":
            try:
                image.seek(frame := image.tell() + 1)
            except EOFError:
                break
            if frame == MAX_PAGES:
                raise UnreadableImageError(f"past the limit of {MAX_PAGES:,} pages")
            found += [] if image.tag_v2.get(SUBFILE_TYPE, 0) & REDUCED_OR_MASK else [frame]
        return found


def _identify(file: BinaryIO) -> Image.Image:
    if not file.read(1):
        raise UnreadableImageError("the file is empty")
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        raise UnreadableImageError("not an image in a known format") from None


@contextmanager
def _without_pillows_limit() -> Iterator[None]:
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual


_own_limits = SharedSetting(_without_pillows_limit)
