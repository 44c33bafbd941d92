"""Turns a file's bytes into an upright sRGB picture, as a viewer would show it."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from imgrove.errors import UnreadableImageError
from imgrove.files import PathLike, absolute

pillow_heif.register_heif_opener()

MAX_FILE_BYTES = 1 << 30
THUMBNAIL_SIDE = 192
LEAST_SIDE = 224  # one size for all feature spaces, so that none depends on which others there are
# Named, because Pillow would otherwise hand some mislabelled files to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
QUARTER_TURNS = (5, 6, 7, 8)  # EXIF orientations that swap width and height


class Picture(NamedTuple):
    pixels: Image.Image  # RGB, perhaps reduced
    width: int  # of the upright original
    height: int


def read_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableImageError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    return path.read_bytes()


@contextmanager
def reading(path: PathLike) -> Iterator[bytes]:
    """A file that the user named. Any failure to read or decode it names it too."""
    try:
        yield read_file(absolute(path))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise UnreadableImageError(f"Cannot read {path}: {reason}.") from error


def digest(content: bytes) -> bytes:
    """The identity of an image."""
    return hashlib.sha256(content).digest()


def decode(content: bytes, least_side: int = LEAST_SIDE) -> Picture:
    """Decode at the least cost that leaves `least_side` pixels each way."""
    if not content:
        raise UnreadableImageError("the file is empty")
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=FORMATS)
        width, height = image.size
        # Pillow's TIFF reader reports the upright size itself.
        turned = image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
        if turned and image.format != "TIFF":
            width, height = height, width
        image.draft(None, (least_side, least_side))
        ImageOps.exif_transpose(image, in_place=True)
        return Picture(_to_srgb(image, least_side), width, height)
    except UnidentifiedImageError:
        raise UnreadableImageError("not an image in a known format") from None
    except Exception as error:  # decoders raise every kind of error on damaged files
        raise UnreadableImageError(str(error) or type(error).__name__) from error


def picture_of(image: Image.Image, least_side: int) -> Picture:
    """From an image in memory, which is taken to be upright."""
    return Picture(_to_srgb(image, least_side), *image.size)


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


def _to_srgb(image: Image.Image, least_side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _stretch(image)
    if image.has_transparency_data:
        image = _flatten(image.convert("RGBA"))
    elif image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    image = image.reduce(max(1, min(image.size) // (2 * least_side)))
    transform = _srgb_transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


def _stretch(image: Image.Image) -> Image.Image:
    """Deep greyscale rarely fills its range, so its own extremes become black and white."""
    values = np.array(image, np.float32)
    known = np.isfinite(values)
    low, high = values.min(where=known, initial=np.inf), values.max(where=known, initial=-np.inf)
    if not low < high:
        return Image.new("L", image.size, 128)
    values[~known] = low
    values -= low
    values *= 255 / (high - low)
    return Image.fromarray(np.rint(values, out=values).astype(np.uint8))


def _flatten(image: Image.Image) -> Image.Image:
    """Lay the picture on white, or on black if it is itself nearly white."""
    alpha = image.getchannel("A")
    light = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 230
    ground = Image.new("RGB", image.size, "black" if light else "white")
    ground.paste(image, mask=alpha)
    return ground


@lru_cache(maxsize=32)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or made for another mode; viewers ignore those too."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # which makes it safe to share between threads
        )
    except ImageCms.PyCMSError:
        return None
