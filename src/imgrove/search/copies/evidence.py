"""What a library's files show and say, for the search for copies."""

import io
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from imgrove.base.arrays import Ints
from imgrove.base.errors import UnreadableImageError
from imgrove.images.decoder import opened
from imgrove.images.extras import Extras
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.store.catalogue import FileRow
from imgrove.store.contents import Contents

REMEMBERED = 1 << 16
LOSSLESS = ("PNG", "TIFF", "BMP", "PPM")
EXACT_SIDE = 2048  # a picture with twice as many pixels each way is reduced for its digest


class Facts(NamedTuple):
    shot: Shot
    values: bytes | None  # a digest, if the picture shows only part of what the values hold
    size: tuple[int, int]
    exact: bytes | None  # a digest of the picture, if no compression can have changed it
    extras: Extras
    is_whole_file: bool

    def agree(self, other: "Facts") -> bool:
        """Whether the two may be one picture."""
        is_comparable = self.exact and other.exact and self.size == other.size
        if is_comparable and self.exact != other.exact:
            return False
        return self.values == other.values and not self.shot.contradicts(other.shot)

    def cover(self, other: "Facts") -> bool:
        """Whether the other's file holds nothing, beside its picture, that this one's lacks."""
        return self.is_whole_file and other.is_whole_file and other.extras <= self.extras


class Evidence:
    """An image that cannot be looked at is a copy of nothing, and is noted as `unseen`."""

    def __init__(self, contents: Contents) -> None:
        assert contents.folder
        self._folder, self._store = contents.folder, contents.store
        self._image = lru_cache(REMEMBERED)(self._store.catalogue.image)
        self._facts: dict[int, Facts] = {}
        self.unseen: set[int] = set()

    def small(self, image: int) -> Image.Image | None:
        with suppress(OSError, SyntaxError):  # a thumbnail that is missing or damaged
            return Image.open(io.BytesIO(self._store.thumbnails.read(image) or b"")).convert("RGB")
        picture = self._picture(image, 64)
        return picture.pixels if picture else None

    def pixels(self, image: int, least_side: int) -> tuple[Ints, bool] | None:
        if not (picture := self._picture(image, least_side)):
            return None
        return np.asarray(picture.pixels), picture.pixels.size == picture.size

    def rank(self, image: int) -> tuple[int, ...]:
        row, files = self._image(image), self._store.catalogue.files_of(image)
        return (row.width * row.height, files[0].size, -image) if row and files else ()

    def may_be_copies(self, first: int, second: int) -> bool:
        times = {row.captured for row in map(self._image, (first, second)) if row and row.captured}
        if len(times) > 1:  # which spares opening most frames of a fixed camera
            return False
        ours, theirs = self._facts_of(first), self._facts_of(second)
        return bool(ours and theirs and ours.agree(theirs))

    def covers(self, keeper: int, image: int) -> bool:
        kept, other = self._facts_of(keeper), self._facts_of(image)
        return bool(kept and other and kept.cover(other))

    def _facts_of(self, image: int) -> Facts | None:
        if image not in self._facts:
            if file := self._file(image):
                with suppress(OSError, UnreadableImageError):
                    self._facts[image] = facts_of(self._folder / file.path, file.page)
            if image not in self._facts:
                self.unseen.add(image)
        return self._facts.get(image)

    def _picture(self, image: int, least_side: int) -> Picture | None:
        if file := self._file(image):
            with (
                suppress(OSError, UnreadableImageError),
                opened(self._folder / file.path) as reader,
            ):
                return reader.picture(file.page, least_side)
        self.unseen.add(image)
        return None

    def _file(self, image: int) -> FileRow | None:
        files = self._store.catalogue.files_of(image)
        return next((file for file in files if file.is_unchanged(self._folder)), None)


def facts_of(path: Path, page: int = 0) -> Facts:
    with opened(path) as reader:
        holds_more = reader.format == "RAW" or reader.has_more_frames()
        is_lossless = reader.format in LOSSLESS
        picture = reader.picture(page, EXACT_SIDE if is_lossless else 1)
        extras = set() if holds_more else reader.extras()
    if picture.shot.time:
        extras.add(("time", picture.shot.time))
    return Facts(
        shot=picture.shot,
        values=picture.depth.digest if picture.depth else None,
        size=picture.size,
        exact=picture.fingerprint() if is_lossless else None,
        extras=extras,
        is_whole_file=not holds_more,
    )
