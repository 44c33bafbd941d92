"""Tells whether a RAW file and a JPEG of the same name are one shot."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.base.errors import UnreadableImageError
from imgrove.images.decoder import decode
from imgrove.images.formats import raw as raw_format
from imgrove.images.picture import Picture
from imgrove.images.sources import content_of

HEADER_BYTES = 1 << 20  # every RAW format has its times, as EXIF's text, well within this
ANY_TIME = re.compile(rb"(?:19|20)\d\d:\d\d:\d\d \d\d:\d\d:\d\d")
LEAST_SIDE, SIDE, ALIKE = 64, 16, 0.9


def is_one_shot(raw: Path, jpeg: Path) -> bool:
    """By the time that both state, or else by their pictures. Cameras use names again."""
    try:
        developed = decode(jpeg, LEAST_SIDE)
    except UnreadableImageError:
        return False
    with raw.open("rb") as file:
        times = ANY_TIME.findall(file.read(HEADER_BYTES))
    if (time := developed.shot.time) and times:
        return time.replace("-", ":").replace("T", " ").encode() in times
    with suppress(UnreadableImageError):
        # Read as a plain TIFF, most RAW files give their thumbnail.
        preview = decode(raw if raw_format.can_read_raw() else content_of(raw), LEAST_SIDE)
        ours, theirs = _pattern(preview), _pattern(developed)
        return bool(ours @ theirs > ALIKE)
    return False


def _pattern(picture: Picture) -> Floats:
    """Of unit length, and the same however bright the picture was developed."""
    small = np.asarray(picture.pixels.resize((SIDE, SIDE), Image.Resampling.BILINEAR), np.float32)
    centred = (small - small.mean(axis=(0, 1))).ravel()
    return centred / max(float(np.linalg.norm(centred)), 1e-6)
