"""Camera RAW files, through the previews that cameras put in them."""

import io
from contextlib import suppress
from importlib.util import find_spec
from typing import BinaryIO

from PIL import Image

from imgrove.base.errors import UnreadableImageError
from imgrove.images.extras import Extras
from imgrove.images.formats.pillow import CommonReader, exif_tags, identified, rendered
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.images.sources import decoding

NEEDS_RAWPY = "camera RAW needs one more package: pip install rawpy"
ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}  # from LibRaw's numbers to EXIF's


def can_read_raw() -> bool:
    return find_spec("rawpy") is not None


class RawReader:
    format = "RAW"

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.pages = file, [0]

    def picture(self, page: int, least_side: int) -> Picture:
        if not can_read_raw():
            raise UnreadableImageError(NEEDS_RAWPY)
        with decoding():
            preview = self._preview(least_side)
        return preview if preview.shot.time else preview._replace(shot=self._shot())

    def is_deep(self) -> bool:
        return False  # only its preview is read

    def has_more_frames(self) -> bool:
        return False

    def extras(self) -> Extras:
        return set()  # a RAW is never listed as a copy

    def _preview(self, least_side: int) -> Picture:
        import rawpy

        self._file.seek(0)
        try:
            with rawpy.imread(self._file) as raw:
                held = ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
                try:
                    data = raw.extract_thumb().data
                except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                    data = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
        except rawpy.LibRawError as error:
            raise UnreadableImageError("not a camera RAW file that LibRaw can read") from error
        if not isinstance(data, bytes):
            return rendered(Image.fromarray(data), least_side).upright(held)
        picture = CommonReader(data, io.BytesIO(data)).picture(0, least_side)
        turned_itself = exif_tags(identified(io.BytesIO(data))).get("Orientation") is not None
        return picture if turned_itself else picture.upright(held)

    def _shot(self) -> Shot:
        """Most RAW formats keep their tags as a TIFF does."""
        import tifffile

        from imgrove.images.formats.tiff import shot_of

        self._file.seek(0)
        with suppress(Exception):
            return shot_of(tifffile.TiffFile(self._file).pages.first)
        return Shot()
