"""What a file holds beside its picture, and what would be lost with it."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import ExifTags, Image, IptcImagePlugin

from imgrove.images.depth import Values

Extras = set[tuple[str, str]]  # each a kind of thing, and its value

CREDITS = (ExifTags.Base.ImageDescription, ExifTags.Base.Artist, ExifTags.Base.Copyright)
PLACE = (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude)
IPTC_WORDS = {(2, 5), (2, 25), (2, 120)}  # title, keywords and caption
XMP_WORDS = re.compile(rb"<dc:(subject|description|title)\b.*?</dc:\1>", re.DOTALL)
XMP_TEXT = re.compile(rb">\s*([^<\s][^<]*)<")
FILM_START = re.compile(rb"\0\0\0.ftyp(?:mp4[12]|isom|iso2|qt  )", re.DOTALL)


def described(image: Any) -> Extras:
    """From an image of Pillow's: its place, captions, keywords and credits, if not damaged."""
    found = keywords(image.info.get("xmp"))
    with suppress(Exception):
        exif = image.getexif()
        found |= _present("credit", exif, CREDITS)
        found |= _present("place", exif.get_ifd(ExifTags.IFD.GPSInfo), PLACE)
    with suppress(Exception):
        found |= _present("words", IptcImagePlugin.getiptcinfo(image) or {}, IPTC_WORDS)
    return found


def keywords(xmp: Any) -> Extras:
    fields = XMP_WORDS.finditer(xmp if isinstance(xmp, bytes) else str(xmp).encode())
    return {("words", repr(text)) for field in fields for text in XMP_TEXT.findall(field[0])}


def transparency(image: Image.Image) -> Extras:
    if not image.has_transparency_data:
        return set()
    alpha = image.convert("RGBA").getchannel("A")
    is_opaque = alpha.getextrema()[0] == 255
    return set() if is_opaque else {digested("transparency", alpha.tobytes())}


def alpha_band(values: Values) -> Extras:
    """As `transparency`, for what Pillow does not read. Deep values have a digest of their own."""
    if not values.has_alpha or values.bands.dtype != np.uint8:
        return set()
    return transparency(Image.fromarray(values.bands))


def film(content: bytes) -> Extras:
    """Phones put a motion photo's film after its picture."""
    start = FILM_START.search(content, 1)
    return {digested("film", content[start.start() :])} if start else set()


def digested(kind: str, content: bytes) -> tuple[str, str]:
    return kind, hashlib.sha256(content).hexdigest()


def _present(kind: str, tags: Mapping[Any, Any], keys: Any) -> Extras:
    texts = {key: str(tags.get(key, "")).strip("\0 ") for key in keys}
    return {(f"{kind} {key}", text) for key, text in texts.items() if text}
