"""Pictures and image files for the tests."""

import io

import numpy as np
import tifffile
from PIL import ExifTags, Image

from imgrove.demo import draw_shape

UPRIGHT = draw_shape("triangle", "red", np.random.default_rng(0)).resize((120, 80))
Turn = Image.Transpose
STORED_AS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def saved(image, format, **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def difference(picture, image):
    return np.abs(np.asarray(picture.pixels, float) - np.asarray(image.convert("RGB"))).mean()


def write_dng(path, image, orientation=1, time=None):
    """Grey sensor data, with `image` as its preview."""
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (50708, "s", 0, "Test"), (274, "H", 1, orientation)]
    tags += [(36867, "s", 0, time)] if time else []
    with tifffile.TiffWriter(path) as file:
        file.write(np.asarray(image), subfiletype=1, subifds=1, extratags=tags, metadata=None)
        pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
        file.write(
            np.full((256, 384), 900, np.uint16), photometric="cfa", extratags=pattern, metadata=None
        )


def exif_with(**tags):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: tags[name] for name in tags})
    return exif.tobytes()


def landscape(seed, size=(320, 240)):
    """(height, width, 3) from 0 to 1, with detail at every scale as a photograph has."""
    rng, total = np.random.default_rng(seed), 0
    for cells in (3, 10, 40, 160):
        layer = Image.fromarray(rng.integers(256, size=(cells, cells, 3), dtype=np.uint8))
        total += np.asarray(layer.resize(size, Image.Resampling.BICUBIC), float) / np.sqrt(cells)
    return (total - total.min()) / np.ptp(total)


def as_image(values):
    return Image.fromarray(np.rint(values.clip(0, 1) * 255).astype(np.uint8))
