"""Reads an image file's bytes, within the limits, and says what any format's reader offers."""

import hashlib
import io
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, Protocol

from PIL import Image

from imgrove.base.errors import UnreadableImageError
from imgrove.base.files import PathLike, absolute
from imgrove.base.threads import SharedSetting
from imgrove.images.extras import Extras
from imgrove.images.picture import Picture
from imgrove.images.scan import is_raw

Source = bytes | Path  # a file too large to hold, or camera RAW, stays on disk

HELD_BYTES, MAX_FILE_BYTES = 64 << 20, 16 << 30
STREAMED = ("JPEG", "MPO", "PNG", "TIFF")  # these can be reduced as they are read
MAX_STREAMED_PIXELS, MAX_PIXELS, MAX_PAGES = 1_000_000_000, 200_000_000, 10_000
LARGE_PIXELS = 64_000_000

_one_large_picture = threading.Lock()


class Reader(Protocol):
    """One open file."""

    format: str  # what it is, whatever its name ends in: "JPEG", "PNG", "RAW" and so on

    @property
    def pages(self) -> list[int]:
        """The frames that are images of their own: several only in a TIFF."""

    def picture(self, page: int, least_side: int) -> Picture:
        """Decoded at the least cost that leaves `least_side` pixels each way."""

    def is_deep(self) -> bool:
        """Whether its first picture has more than 8 bits a value, or bands that are no colours."""

    def has_more_frames(self) -> bool:
        """Whether it has further pages, or frames that are not read."""

    def extras(self) -> Extras:
        """What it holds beside its first picture, apart from the shot."""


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


def content_of(source: Source) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def digest(source: Source) -> bytes:
    """The identity of an image."""
    with stream(source) as file:
        return hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]


def page_digest(of_file: bytes, page: int) -> bytes:
    return hashlib.sha256(of_file + b"page %d" % page).digest() if page else of_file


def check_size(width: int, height: int, format: str) -> None:
    limit = MAX_STREAMED_PIXELS if format in STREAMED else MAX_PIXELS
    if width * height > limit:
        raise UnreadableImageError(
            f"{width:,} x {height:,} pixels is past the limit of "
            f"{limit // 10**6:,} megapixels for {format}"
        )


def is_large(pixels: int) -> bool:
    return pixels > LARGE_PIXELS


def room_for(pixels: int) -> AbstractContextManager[object]:
    """Large pictures are decoded one at a time."""
    return _one_large_picture if is_large(pixels) else nullcontext()


@contextmanager
def decoding() -> Iterator[None]:
    """Our limits hold in place of Pillow's, and whatever a decoder raises names a file's fault."""
    with _own_limits:
        try:
            yield
        except Exception as error:  # decoders raise every kind of error on damaged files
            raise UnreadableImageError(str(error).strip() or type(error).__name__) from error


@contextmanager
def _without_pillows_limit() -> Iterator[None]:
    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        Image.MAX_IMAGE_PIXELS = usual


_own_limits = SharedSetting(_without_pillows_limit)
