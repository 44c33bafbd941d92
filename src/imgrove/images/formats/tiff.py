"""TIFF: tifffile finds its pages and channels, and reads all values that are no plain colours."""

import logging
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from imgrove.base.errors import UnreadableImageError
from imgrove.images import depth, extras
from imgrove.images.formats import vips
from imgrove.images.formats.pillow import identified, rendered
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.images.sources import MAX_PAGES, Source, check_size, decoding, is_large, room_for

# A fault that matters is reported with its file's name.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

REDUCED_OR_MASK = 0b101  # the bits of a subfile's type for what is no page
GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
NO_DATA = 42113  # GDAL's tag
MAP_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)  # GeoTIFF's, for where on Earth it lies
MAX_CHANNELS = 100  # for each page


class TiffReader:
    """The channels of one plane are one image, numbered like the first of them."""

    format = "TIFF"

    def __init__(self, source: Source, file: BinaryIO) -> None:
        self._source, self._file = source, file
        # Without this, an OME-TIFF could name other files to open.
        self._tiff: Any = tifffile.TiffFile(file, _multifile=False)
        self._check_chain()
        self._channels = {planes[0]: planes for planes in self._described()}
        _check_count(len(self._channels or self._tiff.pages))
        first = self._header(0)
        check_size(first.imagewidth, first.imagelength, self.format)

    @cached_property
    def pages(self) -> list[int]:
        with decoding():
            return sorted(self._channels) or list(self._plain())

    def picture(self, page: int, least_side: int) -> Picture:
        with decoding():
            header = self._header(page)
            width, height = header.imagewidth, header.imagelength
            check_size(width, height, self.format)
            # As many bytes as so many pixels of an ordinary picture.
            weight = max(width * height, header.nbytes * len(self._planes(page)) // 4)
            with room_for(weight):
                if is_large(weight):
                    stored = depth.shown(self._streamed(page, least_side), least_side, _icc(header))
                elif self._is_deep(page) or not (image := self._in_pillow(page)):
                    stored = depth.shown(self.values(page), least_side, _icc(header))
                else:  # Pillow turns it upright itself
                    return rendered(image, least_side)._replace(shot=shot_of(header))
            stored = stored._replace(width=width, height=height, shot=shot_of(header))
            return stored.upright(header.tags.valueof("Orientation"))

    def is_deep(self) -> bool:
        with decoding():
            return self._is_deep(0)

    def has_more_frames(self) -> bool:
        return len(self._channels or self._tiff.pages) > 1

    def extras(self) -> extras.Extras:
        with decoding():
            header = self._header(0)
            found = {(f"map {tag[0]}", str(tag[3])) for tag in _copied(header, MAP_TAGS)}
            found |= extras.keywords(header.tags.valueof("XMP"))
            if _has_alpha(header):
                found |= extras.alpha_band(self.values(0))
        with suppress(Exception):  # Pillow does not open every TIFF
            found |= extras.described(identified(self._file))
        return found

    def opens_in_pillow(self) -> bool:
        with suppress(Exception), decoding():
            header = self._header(0)
            return is_large(header.imagewidth * header.imagelength) or bool(self._in_pillow(0))
        return False

    def values(self, page: int) -> depth.Values:
        header = self._header(page)
        bands = np.concatenate([self._bands(plane) for plane in self._planes(page)], axis=2)
        if header.photometric == PHOTOMETRIC.MINISWHITE:
            bands = -bands if bands.dtype.kind == "f" else ~bands
        return _interpreted(bands, header)

    def write_page(self, page: int, file: BinaryIO) -> None:
        """As a TIFF of its own, with every value as it was."""
        with decoding():
            header, planes = self._header(page), self._planes(page)
            values = np.stack([self._plane(plane) for plane in planes])
        if len(planes) > 1 and header.samplesperpixel == 1:
            tifffile.imwrite(file, values, photometric="minisblack", **_as_channels(header))
        else:
            tifffile.imwrite(file, values if len(planes) > 1 else values[0], **_alike(header))

    def _check_chain(self) -> None:
        """Counting pages reads only their links, so a file past the limit is refused at once."""
        tiff = self._tiff
        if not (count := len(tiff.pages)):
            raise UnreadableImageError("image file is truncated")
        _check_count(count // MAX_CHANNELS)
        tiff.filehandle.seek(tiff.pages.next_page_offset)
        link = tiff.filehandle.read(tiff.tiff.offsetsize).ljust(tiff.tiff.offsetsize, b"\0")
        (following,) = struct.unpack(tiff.tiff.offsetformat, link)
        if count > 1 and following >= tiff.filehandle.size:
            raise UnreadableImageError(f"image file is truncated after page {count}")

    def _plain(self) -> Iterator[int]:
        for number in range(len(self._tiff.pages)):
            if not number or not self._header(number).subfiletype & REDUCED_OR_MASK:
                yield number

    def _described(self) -> list[list[int]]:
        """The planes of each image, where OME's, ImageJ's or tifffile's notes say which belong
        together. Notes that cannot be followed leave a plain TIFF."""
        tiff, found = self._tiff, []
        if not (tiff.is_ome or tiff.is_imagej or '"axes"' in (tiff.pages.first.description)):
            return []
        with suppress(Exception):
            for series in tiff.series:
                count = series.size // series.keyframe.size
                if count > MAX_PAGES * MAX_CHANNELS:
                    return [[number] for number in range(MAX_PAGES + 1)]
                planes = range(count) if series.is_truncated else [p.index for p in series.pages]
                found += _by_channel(series, np.array(planes, int))
            return found
        return []

    def _planes(self, page: int) -> list[int]:
        return self._channels.get(page, [page])

    def _header(self, page: int) -> Any:
        """A stack of over 4 GB from ImageJ has only one."""
        pages = self._tiff.pages
        return pages.get(page if len(pages) > 1 else 0, aspage=True)

    def _is_deep(self, page: int) -> bool:
        header = self._header(page)
        if header.photometric not in (*GREYS, PHOTOMETRIC.RGB):
            return False
        bands = header.samplesperpixel * len(self._planes(page)) - _has_alpha(header)
        is_bytes = header.bitspersample <= 8 and header.sampleformat == 1
        return not is_bytes or bands != (1 if header.photometric in GREYS else 3)

    @cached_property
    def _pillow(self) -> Any:
        return identified(self._file)

    def _in_pillow(self, page: int) -> Any:
        """Pillow knows palettes, inks and fax codes, and tifffile more compressions."""
        try:
            self._pillow.seek(page)
            self._pillow.load()
        except Exception:
            if self._header(page).photometric not in (*GREYS, PHOTOMETRIC.RGB):
                raise
            return None
        return self._pillow

    def _plane(self, plane: int) -> np.ndarray:
        header, tiff = self._header(plane), self._tiff
        if header.index == plane:
            self._check_whole(header)
            return header.asarray(maxworkers=1)
        start = header.dataoffsets[0] + plane * header.nbytes
        kind = tiff.byteorder + header.dtype.char
        return tiff.filehandle.read_array(kind, header.size, start).reshape(header.shape)

    def _bands(self, plane: int) -> np.ndarray:
        """(height, width, bands)."""
        header = self._header(plane)
        if header.imagedepth > 1:
            raise UnreadableImageError("a page that is a volume; save it as a stack of pages")
        separate, _, height, width, together = header.shaped
        values = self._plane(plane).reshape(separate, height, width, together)
        return values.transpose(1, 2, 0, 3).reshape(height, width, -1)

    def _streamed(self, page: int, least_side: int) -> depth.Values:
        parts = []
        for plane in self._planes(page):
            self._check_whole(self._header(plane))
            parts.append(vips.tiff_page(self._source, plane, least_side))
        if not self._is_deep(page):
            return parts[0]
        bands = np.concatenate([part.bands for part in parts], axis=2)
        return _interpreted(bands, self._header(page))

    def _check_whole(self, header: Any) -> None:
        """What lies past the end of the file would silently be left blank."""
        ends = np.add(header.dataoffsets, header.databytecounts)
        if ends.max() > self._tiff.filehandle.size:
            raise UnreadableImageError("image file is truncated")


def shot_of(header: Any) -> Shot:
    with suppress(Exception):  # damaged tags do not make a picture unreadable
        tags = {"DateTimeOriginal": header.tags.valueof("DateTimeOriginal")}
        return Shot.of(tags | header.tags.valueof("ExifTag", {}), header.tags.valueof("XMP"))
    return Shot()


def _check_count(pages: int) -> None:
    if pages > MAX_PAGES:
        raise UnreadableImageError(f"past the limit of {MAX_PAGES:,} pages")


def _by_channel(series: Any, planes: np.ndarray) -> list[list[int]]:
    shape, axes = series.get_shape(False), series.get_axes(False)
    outer = shape[: axes.index("Y")]
    channel = axes.find("C")
    if channel < 0 or np.prod(outer[: channel + 1]) > len(planes):
        return planes[:, None].tolist()
    before = int(np.prod(outer[:channel]))
    grid = planes.reshape(before, outer[channel], -1)
    return grid.transpose(0, 2, 1).reshape(-1, outer[channel]).tolist()


def _has_alpha(header: Any) -> bool:
    return bool(header.extrasamples) and header.extrasamples[-1] in ALPHAS


def _interpreted(bands: np.ndarray, header: Any) -> depth.Values:
    with suppress(TypeError, ValueError):
        missing = float(header.tags.valueof(NO_DATA))
        bands = np.where(bands == missing, np.float32(np.nan), bands)
    has_alpha = _has_alpha(header) and bands.dtype.kind == "u" and bands.shape[2] in (2, 4)
    if has_alpha and header.extrasamples[-1] == EXTRASAMPLE.ASSOCALPHA:  # colours times alpha
        top, alpha = np.iinfo(bands.dtype).max, bands[..., -1:]
        colours = (bands[..., :-1] * (top / np.maximum(alpha, 1, dtype=np.float32))).clip(0, top)
        bands = np.concatenate([colours.astype(bands.dtype), alpha], axis=2)
    return depth.Values(bands, header.photometric == PHOTOMETRIC.RGB, has_alpha)


def _icc(header: Any) -> bytes | None:
    return header.tags.valueof("InterColorProfile")


def _alike(header: Any) -> dict[str, Any]:
    """What tifffile needs to write values that it has read from this page."""
    is_jpeg = header.compression == tifffile.COMPRESSION.JPEG
    is_decoded = is_jpeg and header.photometric == PHOTOMETRIC.YCBCR
    return _placement(header) | {
        "photometric": PHOTOMETRIC.RGB if is_decoded else header.photometric,
        "planarconfig": header.planarconfig if header.samplesperpixel > 1 else None,
        "extrasamples": header.extrasamples or None,
        "bitspersample": header.bitspersample if isinstance(header.bitspersample, int) else None,
        "colormap": header.colormap,
        "iccprofile": _icc(header),
        "metadata": None,
    }


def _as_channels(header: Any) -> dict[str, Any]:
    return _placement(header) | {"ome": True, "metadata": {"axes": "CYX"}}


def _placement(header: Any) -> dict[str, Any]:
    orientation = int(header.tags.valueof("Orientation", 1))
    return {
        "resolution": header.resolution,
        "resolutionunit": header.resolutionunit,
        "extratags": [(274, "H", 1, orientation), *_copied(header, (NO_DATA, *MAP_TAGS))],
    }


def _copied(header: Any, codes: tuple[int, ...]) -> list[tuple[int, Any, int, Any]]:
    """Those of these tags that the page has, as tifffile writes them."""
    tags = [header.tags[code] for code in codes if code in header.tags]
    return [(tag.code, tag.dtype, tag.count, tag.value) for tag in tags]
