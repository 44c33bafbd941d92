"""The folder that holds one library."""

import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from imgrove.arrays import Floats
from imgrove.errors import StoreError
from imgrove.features.protocol import Recipe
from imgrove.files import replacing
from imgrove.images.scan import STORE_MARKER
from imgrove.store.backup import AutomaticBackups, write_backup
from imgrove.store.caches import SpaceCache
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import DISK_ADVICE, Database
from imgrove.store.journal import Journal
from imgrove.store.migrations import LIBRARY
from imgrove.store.places import DATABASE, check_local
from imgrove.store.tables import Tables
from imgrove.store.thumbnails import Thumbnails

IMPORTED, CACHE, DICTIONARY = "vectors.npy", "cache", "dictionary.npy"


class Store:
    def __init__(self, path: Path | None) -> None:
        """Open or create a store. Without a path, it lasts as long as this object."""
        self.path = path or Path(tempfile.mkdtemp(prefix="imgrove-"))
        if path:
            check_local(path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot make the store {self.path}: {error.strerror}.") from error
        self._database = database = Database(self.path / DATABASE, LIBRARY)
        self.backups = AutomaticBackups(self.path / DATABASE)
        self.catalogue, self.tables = Catalogue(database), Tables(database)
        self.journal = Journal(database, self.backups.notice_change) if path else Journal(database)
        weakref.finalize(self, _release, database, self.backups, None if path else self.path)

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
        """Imported vectors cannot be made again, so they lie outside the cache."""
        parent = "imported" if recipe.imported else CACHE
        return SpaceCache(self.path / parent, name, recipe)

    def dictionary(self, space: str) -> Floats | None:
        with suppress(OSError, ValueError, EOFError):  # a damaged one is learned again
            return np.load(self.path / f"{space}.{DICTIONARY}")
        return None

    def save_dictionary(self, space: str, dictionary: Floats) -> None:
        with replacing(self.path / f"{space}.{DICTIONARY}") as file:
            np.save(file, dictionary, allow_pickle=False)

    def model(self, digest: str) -> bytes:
        try:
            return (self.path / f"{digest}.onnx").read_bytes()
        except OSError as error:
            raise StoreError(
                f"The library's own model is missing: {error}. Import it again."
            ) from error

    def save_model(self, digest: str, graph: bytes) -> None:
        with replacing(self.path / f"{digest}.onnx") as file:
            file.write(graph)

    def save_imported(self, vectors: Floats) -> None:
        with replacing(self.path / IMPORTED) as file:
            np.save(file, vectors, allow_pickle=False)

    def load_imported(self) -> Floats:
        try:
            return np.asarray(np.load(self.path / IMPORTED, mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise StoreError(f"{self.path / IMPORTED} is missing or damaged: {error}") from error

    def back_up(self, target: Path) -> None:
        write_backup(self.path / DATABASE, target)

    def faults(self) -> list[str]:
        return self._database.faults()

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Only one process at a time gives out ids, or writes caches by id."""
        try:
            with FileLock(self.path / "indexing.lock").acquire(timeout=0):
                (self.path / STORE_MARKER).touch()
                for partial in self.path.glob(".*.partial"):  # left by a process that was killed
                    partial.unlink()
                yield
        except Timeout:
            raise StoreError(f"Another process is already indexing into {self.path}.") from None
        except OSError as error:
            raise StoreError(f"Cannot write to {self.path}: {error}. {DISK_ADVICE}") from error


def _release(database: Database, backups: AutomaticBackups, temporary: Path | None) -> None:
    database.close()
    backups.flush()
    if temporary:
        shutil.rmtree(temporary, ignore_errors=True)
