"""The formats that Pillow opens: JPEG, PNG, WebP, HEIC and the like."""

import io
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from imgrove.base.errors import UnreadableImageError
from imgrove.images import depth, extras
from imgrove.images.colour import to_srgb
from imgrove.images.formats import vips
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.images.sources import Source, check_size, content_of, decoding, is_large, room_for

pillow_heif.register_heif_opener()

# Named, because Pillow would otherwise hand some mislabelled files to outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")
JPEGS, JPEG_END = ("JPEG", "MPO"), b"\xff\xd9"
PNG_BITS = 24  # where a PNG's header has its bits for each value
JPEG_2000_START, JPEG_2000_BITS = b"\xff\x4f\xff\x51", 42  # and the same, less one, after that


class CommonReader:
    def __init__(self, source: Source, file: BinaryIO) -> None:
        self._source, self._start = source, file.read(4096)
        self._image = identified(file)
        self.format, self.pages = self._image.format, [0]
        check_size(self._image.width, self._image.height, self.format)

    def picture(self, page: int, least_side: int) -> Picture:
        image = self._image
        width, height = image.size
        with decoding(), room_for(width * height):
            profile = image.info.get("icc_profile")
            if self.format == "PNG" and is_large(width * height):
                picture = depth.shown(vips.png(self._source, least_side), least_side, profile)
            elif self.is_deep() and not _has_deep_mode(image):  # Pillow would keep only 8 bits
                picture = depth.shown(self._deep_values(), least_side, profile)
            else:
                picture = rendered(self._loaded(least_side), least_side)
            tags = exif_tags(image)
            shot = Shot.of(tags, image.info.get("xmp"))
        stored = picture._replace(width=width, height=height, shot=shot)
        return stored.upright(tags.get("Orientation"))

    def is_deep(self) -> bool:
        image, start = self._image, self._start
        if self.format == "PNG":
            return start[PNG_BITS] > 8
        if self.format == "PPM" and image.mode == "RGB" and image.tile:
            return image.tile[0].codec_name != "raw" and image.tile[0].args[-1] > 255
        if self.format == "JPEG2000" and (place := start.find(JPEG_2000_START)) >= 0:
            return start[place + JPEG_2000_BITS] & 0x7F >= 8
        return _has_deep_mode(image)

    def has_more_frames(self) -> bool:
        with decoding():
            if self.format != "MPO":
                return getattr(self._image, "is_animated", False)
            image = identified(io.BytesIO(content_of(self._source)))
            first_size = image.size
            image.seek(1)  # most cameras keep only a smaller preview or a gain map there
            return image.size == first_size

    def extras(self) -> extras.Extras:
        with decoding():
            found = extras.described(self._image) | extras.transparency(self._image)
            return found | extras.film(content_of(self._source))

    def _loaded(self, least_side: int) -> Image.Image:
        if self.format not in JPEGS:  # a draft of a HEIC would be its thumbnail
            self._image.load()
            return self._image
        try:
            return _drafted(self._image, least_side)
        except OSError:
            ended = content_of(self._source) + JPEG_END
            if not vips.is_whole_jpeg(ended):
                raise
            return _drafted(identified(io.BytesIO(ended)), least_side)

    def _deep_values(self) -> depth.Values:
        import cv2

        encoded = np.frombuffer(content_of(self._source), np.uint8)
        if (values := cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)) is None:
            raise UnreadableImageError("image file is truncated or damaged")
        values = np.atleast_3d(values)
        has_alpha = values.shape[2] == 4
        if self._image.mode.startswith("L") or values.shape[2] == 1:
            return depth.Values(values[..., [0, 3] if has_alpha else [0]], has_alpha=has_alpha)
        order = [2, 1, 0, 3] if has_alpha else [2, 1, 0]  # OpenCV has blue first
        return depth.Values(values[..., order], is_colour=True, has_alpha=has_alpha)


def identified(file: BinaryIO) -> Any:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        raise UnreadableImageError("not an image in a known format") from None


def rendered(image: Image.Image, least_side: int) -> Picture:
    if _has_deep_mode(image):
        return depth.shown(depth.Values(np.atleast_3d(np.asarray(image))), least_side)
    return Picture(to_srgb(image, least_side), *image.size)


def exif_tags(image: Image.Image) -> dict[str, Any]:
    """By name. Damaged tags do not make a picture unreadable."""
    numbered: dict[int, Any] = {}
    with suppress(Exception):
        exif = Image.Image.getexif(image)  # a PNG's own method would decode it, to look further
        for number in (ExifTags.Base.Orientation, ExifTags.Base.DateTimeOriginal):
            numbered[number] = exif.get(number)
        numbered |= exif.get_ifd(ExifTags.IFD.Exif)
    return {ExifTags.TAGS.get(number, ""): value for number, value in numbered.items()}


def _has_deep_mode(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _drafted(jpeg: Image.Image, least_side: int) -> Image.Image:
    jpeg.draft(None, (least_side, least_side))
    jpeg.load()
    return jpeg
