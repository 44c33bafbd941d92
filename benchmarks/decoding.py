"""Pillow, as imgrove uses it, beside pyvips: the formats that each reads, and their speed."""

import io

import pyvips
from common import arguments, timed
from PIL import Image

from imgrove.base.errors import UnreadableImageError
from imgrove.features.dinov2 import SIDE
from imgrove.images.decoder import decode


def with_pillow(content):
    return decode(content).pixels.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def with_vips(content):
    return pyvips.Image.thumbnail_buffer(content, SIDE, height=SIDE, size="force").numpy()


def readable(read, content):
    try:
        return read(content) is not None
    except (UnreadableImageError, pyvips.Error):
        return False


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    formats = [path.read_bytes() for path in (data / "formats").rglob("*") if path.is_file()]
    small = [path.read_bytes() for path in sorted((data / "wang").glob("*/*"))]
    Image.open(io.BytesIO(small[0])).resize((4000, 6000)).save(large := io.BytesIO(), "JPEG")
    for read in (with_pillow, with_vips):
        count = sum(readable(read, content) for content in formats)
        each = [
            timed(list, map(read, files))[1] / len(files) * 1e3
            for files in (small, [large.getvalue()] * 20)
        ]
        print(
            f"{read.__name__:12} {count} of {len(formats)} files; "
            f"wang {each[0]:.1f} ms, 24 MP {each[1]:.0f} ms"
        )
