"""When, and by which camera, a picture was taken, as its tags say."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

# EXIF's name for each time, and for its fraction of a second. ExifTool calls the second CreateDate.
TIME_TAGS = {"DateTimeOriginal": "SubsecTimeOriginal", "DateTimeDigitized": "SubsecTimeDigitized"}
XMP_TIME = r"""\b{}(?:\s*=\s*["']|>)([^"'<]+)"""
XMP_NAMES = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
TIME = re.compile(
    r"(\d{4})[:/.-]?(\d\d?)[:/.-]?(\d\d?)(?:[ T_]+(\d\d?)[:.-]?(\d\d)(?:[:.-]?(\d\d))?)?", re.ASCII
)


class Shot(NamedTuple):
    time: str | None = None  # ISO, by the camera's clock
    fraction: str | None = None  # of that second, which tells the frames of a burst apart
    camera: str | None = None  # its serial number

    @classmethod
    def of(cls, tags: Mapping[str, Any], xmp: Any = None) -> "Shot":
        """From EXIF tags by their names, or else an XMP packet."""
        camera = _text(tags.get("BodySerialNumber")) or None
        for time_tag, fraction_tag in TIME_TAGS.items():
            if time := _iso_time(_text(tags.get(time_tag))):
                digits = _text(tags.get(fraction_tag))
                return cls(time, digits.ljust(9, "0") if digits else None, camera)
        packet = _text(xmp)
        for name in XMP_NAMES if packet else ():
            found = re.search(XMP_TIME.format(name), packet)
            if found and (time := _iso_time(found[1])):
                return cls(time, None, camera)
        return cls(camera=camera)

    def contradicts(self, other: "Shot") -> bool:
        """Whether they are two shots. A copy may have lost its tags, so silence proves nothing."""
        pairs = zip(self, other, strict=True)
        return any(mine and theirs and mine != theirs for mine, theirs in pairs)


def _text(value: Any) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return text.strip("\0 ") if isinstance(text, str) else ""


def _iso_time(text: str) -> str | None:
    if found := TIME.match(text):
        year, month, day, hour, minute, second = (int(part or 0) for part in found.groups())
        with suppress(ValueError):  # a clock that was never set writes zeros
            return datetime(year, month, day, hour, minute, second).isoformat()
    return None
