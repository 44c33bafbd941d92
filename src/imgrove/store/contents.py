"""A store's images and vectors as they were last published, whichever process changed them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from imgrove.algorithms.collection import Collection
from imgrove.algorithms.numerics.units import Units
from imgrove.base.arrays import Floats, Ints
from imgrove.base.errors import InputError, StoreError, UnreadableImageError
from imgrove.images.decoder import decode
from imgrove.images.picture import LEAST_SIDE, ORDINARY_LEVELS, Picture, exposure
from imgrove.images.sources import Source, digest, page_digest, read_file
from imgrove.store.store import Store

IMPORTED_SPACE = "vectors"  # the one feature space of a library made from vectors
EXPOSURE = "exposure"  # a detail of every feature space, once a library has deep pictures

Kept = TypeVar("Kept")


class Contents:
    """Shared by a library and its groupings. What it has loaded is dropped after an update."""

    def __init__(self, store: Store, vectors: Floats | None = None) -> None:
        self.store, self._temporary = store, vectors is not None
        self._revision: str | None = None
        self._kept: dict[Any, Any] = {}
        self._imported, self._held = None, False
        if not self.folder:
            self._imported = store.load_imported() if vectors is None else vectors.view()
            self._imported.flags.writeable = False

    def __len__(self) -> int:
        if self._imported is not None:
            return len(self._imported)
        return self.kept("images", self.store.catalogue.image_count)

    @property
    def folder(self) -> Path | None:
        text = self.kept("folder", lambda: self.store.catalogue.facts().get("folder"))
        return Path(text) if text else None

    @property
    def absent(self) -> Ints:
        """Images whose files are offline. They keep their ids and decisions, but are not shown."""

        def find() -> Ints:
            images = np.array(self.store.catalogue.absent_images(), np.int64)
            return images[images < len(self)]

        return self.kept("absent", find)

    def kept(self, key: Any, make: Callable[[], Kept]) -> Kept:
        """What `make` gives, remembered until the library changes."""
        if not self._held and (revision := self.store.catalogue.revision()) != self._revision:
            self._revision, self._kept = revision, {}
        if key not in (kept := self._kept):
            kept[key] = make()
        return kept[key]

    @contextmanager
    def holding(self) -> Iterator[None]:
        """For several calls that must see the same images, while an update goes on."""
        len(self)
        self._held = True
        try:
            yield
        finally:
            self._held = False

    def reach(self, images: int) -> None:
        """Another process may already use images that an update has not yet published."""
        if images > len(self):
            self._kept = {}

    def space_name(self, using: str | None) -> str:
        names = list(self.store.catalogue.recipes())
        if names and not len(self):
            raise InputError(f"No images that imgrove can read were found in {self.folder}.")
        if not names:
            raise InputError(
                f"The library holds no images. Index {self.folder} first, "
                "with `imgrove index` or `library.update()`."
            )
        if using is not None and using not in names:
            raise InputError(
                f"The library has no feature space {using!r}, only: {', '.join(names)}."
            )
        return using or names[0]

    def collection(self, name: str) -> Collection:
        return self.kept(("collection", name), lambda: self._load(self.space_name(name)))

    def units(self, name: str) -> Units:
        """What turns a space's own vectors into its collection's, which suit float32."""
        if (imported := self._imported) is not None:
            return self.kept("units", lambda: Units.of(imported))
        return Units.from_settings(self.store.catalogue.recipes()[name].settings)

    def vectors(self, name: str) -> Floats:
        """As they were given."""
        if self._imported is not None and self.units(name).origin is not None:
            return self._imported
        vectors = self.units(name).undone(self.collection(name).vectors)
        vectors.flags.writeable = False
        return vectors

    def thumbnail(self, image: int) -> bytes | None:
        return self.store.thumbnails.read(image)

    def source(self, image: int) -> tuple[Source, int]:
        """An image's file and page, or its thumbnail if every file has gone or changed."""
        catalogue, folder = self.store.catalogue, self.folder
        for file in catalogue.files_of(image):
            with suppress(OSError, UnreadableImageError):
                source = read_file(folder / file.path)  # type: ignore[operator]
                if catalogue.image_with(page_digest(digest(source), file.page)) == image:
                    return source, file.page
        if (small := self.store.thumbnails.read(image)) is None:
            raise InputError(f"There is no picture of image {image}.")
        return small, 0

    def picture(self, image: int, least_side: int = LEAST_SIDE) -> Picture:
        source, page = self.source(image)
        return decode(source, least_side, page)

    def _load(self, name: str) -> Collection:
        recipe = self.store.catalogue.recipes()[name]
        if self._imported is not None:
            units = self.units(name)
            cache = self.store.space(name, recipe._replace(settings=units.settings()))
            vectors = units.applied(self._imported)
            vectors.flags.writeable = False
            cache.unload([self._imported])  # sampling it for its units maps nearly all of it
            return Collection(vectors, shelf=None if self._temporary else cache)
        cache, images = self.store.space(name, recipe), len(self)
        lacking = np.flatnonzero(~cache.done(images))
        if not recipe.imported and (waiting := len(np.setdiff1d(lacking, self.absent))):
            raise StoreError(
                f"{waiting:,} images have no {name} vector yet. "
                "Finish indexing with `imgrove index` or `library.update()`."
            )
        details = {detail: file.read(images) for detail, file in cache.details.items()}
        details |= {} if recipe.imported else self._exposures()
        sets = None if cache.sets is None else cache.sets.read(images)
        return Collection(cache.vectors.read(images), details, cache, sets, lacking)

    def _exposures(self) -> dict[str, Floats]:
        """A dim and a bright exposure look the same once stretched. This tells them apart."""
        if not (deep := self.store.catalogue.deep_levels()):
            return {}
        levels = np.tile(ORDINARY_LEVELS, (max(len(self), max(deep) + 1), 1, 1))
        levels[list(deep)] = list(deep.values())
        return {EXPOSURE: exposure(levels[: len(self)])}
