"""Camera RAW files, through the previews that cameras put in them."""

import io
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

from imgrove.errors import UnreadableImageError

RAW_EXTENSIONS = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mef", ".mos"}
    | {".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"}
)
NEEDS_EXTRA = 'camera RAW needs the extra: pip install ".[raw]"'
ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}  # from LibRaw's numbers to EXIF's


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_EXTENSIONS


def can_read_raw() -> bool:
    return find_spec("rawpy") is not None


def preview(path: Path) -> tuple[bytes, int]:
    """The preview as a file's bytes, and how the camera was held, as an EXIF orientation."""
    if not can_read_raw():
        raise UnreadableImageError(NEEDS_EXTRA)
    import rawpy

    with path.open("rb") as file:
        try:
            with rawpy.imread(file) as raw:
                orientation = ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
                try:
                    data = raw.extract_thumb().data
                except (rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                    data = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
        except rawpy.LibRawError as error:
            raise UnreadableImageError("not a camera RAW file that LibRaw can read") from error
    if isinstance(data, bytes):
        return data, orientation
    Image.fromarray(data).save(buffer := io.BytesIO(), "BMP")
    return buffer.getvalue(), orientation
