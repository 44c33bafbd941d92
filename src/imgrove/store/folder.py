"""The folder that holds one library."""

import hashlib
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock, Timeout

from imgrove.arrays import Floats
from imgrove.errors import StoreError
from imgrove.features.protocol import Recipe
from imgrove.files import replacing
from imgrove.store.caches import SpaceCache, Thumbnails
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import Database
from imgrove.store.journal import Journal
from imgrove.store.migrations import LIBRARY

DATABASE, IMPORTED, CACHE = "library.sqlite", "vectors.npy", "cache"
DICTIONARY = "dictionary.npy"


def data_home() -> Path:
    return Path(os.environ.get("IMGROVE_HOME") or platformdirs.user_data_dir("imgrove", False))


def default_store(folder: Path) -> Path:
    fingerprint = hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]
    return data_home() / "libraries" / f"{folder.name[:40]}-{fingerprint}"


def holds_library(path: Path) -> bool:
    return (path / DATABASE).is_file()


class Store:
    def __init__(self, path: Path | None) -> None:
        """Open or create a store. Without a path, it lasts as long as this object."""
        self.path = path or Path(tempfile.mkdtemp(prefix="imgrove-"))
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot make the store {self.path}: {error.strerror}.") from error
        self._database = Database(self.path / DATABASE, LIBRARY)
        self.catalogue, self.journal = Catalogue(self._database), Journal(self._database)
        weakref.finalize(self, _release, self._database, None if path else self.path)

    def claim(self, **facts: Any) -> dict[str, Any]:
        """Make a new store a library's, with an identity of its own. Returns the facts in force."""
        if "identity" not in self.catalogue.facts():
            with self._database.transaction():
                if "identity" not in self.catalogue.facts():
                    self.catalogue.set_facts(identity=uuid.uuid4().hex, **facts)
        return self.catalogue.facts()

    @cached_property
    def thumbnails(self) -> Thumbnails:
        thumbnails = Thumbnails(self.path / CACHE)
        weakref.finalize(self, thumbnails.close)
        return thumbnails

    def space(self, name: str, recipe: Recipe) -> SpaceCache:
        return SpaceCache(self.path / CACHE, name, recipe)

    def dictionary(self, space: str) -> Floats | None:
        path = self.path / f"{space}.{DICTIONARY}"
        return np.load(path) if path.exists() else None

    def save_dictionary(self, space: str, dictionary: Floats) -> None:
        with replacing(self.path / f"{space}.{DICTIONARY}") as file:
            np.save(file, dictionary, allow_pickle=False)

    def save_imported(self, vectors: Floats) -> None:
        with replacing(self.path / IMPORTED) as file:
            np.save(file, vectors, allow_pickle=False)

    def load_imported(self) -> Floats:
        return np.asarray(np.load(self.path / IMPORTED, mmap_mode="r"))

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Only one process at a time gives out ids."""
        try:
            lock = FileLock(self.path / "indexing.lock").acquire(timeout=0)
        except Timeout:
            raise StoreError(f"Another process is already indexing into {self.path}.") from None
        with lock:
            yield


def _release(database: Database, temporary: Path | None) -> None:
    database.close()
    if temporary:
        shutil.rmtree(temporary, ignore_errors=True)
