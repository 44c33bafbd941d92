"""A store's images and vectors as they stand now, whichever process last changed them."""

from pathlib import Path

import numpy as np

from imgrove.arrays import Floats, Ints
from imgrove.clustering.protocol import Collection
from imgrove.errors import InputError, StoreError
from imgrove.store.folder import Store

IMPORTED_SPACE = "vectors"  # the one feature space of a library made from vectors


class Contents:
    """Shared by a library and its groupings. What it has loaded is dropped after an update."""

    def __init__(self, store: Store, vectors: Floats | None = None) -> None:
        self.store = store
        folder = store.catalogue.facts().get("folder")
        self.folder = Path(folder) if folder else None
        self._imported = None
        if not folder:
            self._imported = store.load_imported() if vectors is None else vectors.view()
            self._imported.flags.writeable = False
        self._temporary = vectors is not None
        self._revision: int | None = None
        self._collections: dict[str, Collection] = {}
        self._absent: Ints | None = None

    def __len__(self) -> int:
        return self.store.catalogue.image_count() if self._imported is None else len(self._imported)

    @property
    def absent(self) -> Ints:
        """Images whose files are gone. They keep their ids and decisions, but are not shown."""
        self._notice_updates()
        if self._absent is None:
            self._absent = np.array(self.store.catalogue.absent_images(), np.int64)
        return self._absent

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
        self._notice_updates()
        if name not in self._collections:
            self._collections[name] = self._load(name)
        return self._collections[name]

    def _notice_updates(self) -> None:
        revision = self.store.catalogue.facts().get("revision")
        if revision != self._revision:
            self._revision, self._collections, self._absent = revision, {}, None

    def _load(self, name: str) -> Collection:
        cache = self.store.space(name, self.store.catalogue.recipes()[name])
        if self._imported is not None:
            return Collection(self._imported, shelf=None if self._temporary else cache)
        images = len(self)
        if lacking := len(np.setdiff1d(np.flatnonzero(~cache.done(images)), self.absent)):
            raise StoreError(
                f"{lacking:,} images have no {name} vector yet. "
                "Finish indexing with `imgrove index` or `library.update()`."
            )
        details = {detail: file.read(images) for detail, file in cache.details.items()}
        sets = None if cache.sets is None else cache.sets.read(images)
        return Collection(cache.vectors.read(images), details, cache, sets)
