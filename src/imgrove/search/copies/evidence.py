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
from imgrove.images.picture import Picture
from imgrove.images.shots import Shot
from imgrove.store.catalogue import FileRow
from imgrove.store.contents import Contents

REMEMBERED = 1 << 16


class Facts(NamedTuple):
    shot: Shot
    values: bytes | None  # a digest, if the picture shows only part of what the values hold
    is_whole_file: bool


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
        return bool(ours and theirs and agree(ours, theirs))

    def is_whole_file(self, image: int) -> bool:
        facts = self._facts_of(image)
        return bool(facts and facts.is_whole_file)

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
        picture = reader.picture(page, 1)
    return Facts(picture.shot, picture.depth.digest if picture.depth else None, not holds_more)


def agree(first: Facts, second: Facts) -> bool:
    return first.values == second.values and not first.shot.contradicts(second.shot)
