"""The folder that holds one library."""

import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from imgrove.base.arrays import Floats
from imgrove.base.errors import DamagedStoreError, InputError, StoreError
from imgrove.base.files import clear_leftovers, replacing
from imgrove.features.protocol import Recipe
from imgrove.images.scan import STORE_MARKER
from imgrove.store.automatic_backups import AutomaticBackups, current_backup
from imgrove.store.backup import Backup, write_backup
from imgrove.store.caches import SpaceCache
from imgrove.store.catalogue import Catalogue
from imgrove.store.database import DISK_ADVICE, Database
from imgrove.store.exported_labels import ExportedLabels
from imgrove.store.journal import Journal
from imgrove.store.migrations import LIBRARY
from imgrove.store.places import DATABASE, check_local, marked_folder, open_database
from imgrove.store.tables import Tables
from imgrove.store.thumbnails import Thumbnails

IMPORTED, CACHE, DICTIONARY = "vectors.npy", "cache", "dictionary.npy"
DAMAGED = "damaged"  # the folder for databases that a recovery has replaced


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
        self._database = database = open_database(self.path)
        self.backups = AutomaticBackups(self.path)
        self.exported_labels = ExportedLabels(self.path / CACHE / "exports")
        self.catalogue, self.tables = Catalogue(database), Tables(database)
        self.journal = Journal(database, self.backups.notice_change) if path else Journal(database)
        weakref.finalize(self, _release, database, self.backups, None if path else self.path)

    @classmethod
    def renewed(cls, path: Path) -> "Store":
        """With an empty database in place of a damaged one, which is kept.

        What lies by image id goes too, since the images will get other ids.
        """
        with suppress(DamagedStoreError), closing(open_database(path)) as database:
            if not database.faults():
                raise StoreError(f"The store {path} is sound, so there is nothing to recover.")
        aside = path / DAMAGED / datetime.now().strftime("%Y-%m-%d-%H%M%S-%f")
        try:
            aside.mkdir(parents=True)
            shutil.rmtree(path / CACHE, ignore_errors=True)
            for item in (*path.glob("imported"), *path.glob(f"{DATABASE}*")):
                item.rename(aside / item.name)
        except OSError as error:
            raise StoreError(f"Cannot write to {path}: {error}. {DISK_ADVICE}") from error
        Database(path / DATABASE, LIBRARY).close()
        return cls(path)

    def claim(self, **facts: Any) -> dict[str, Any]:
        """Make a new store a library's, with an identity of its own. Returns the facts in force."""
        if "identity" not in self.catalogue.facts():
            with self._database.transaction():
                if "identity" not in self.catalogue.facts():
                    self.catalogue.set_facts(**{"identity": uuid.uuid4().hex} | facts)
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

    def save_imported(self, vectors: np.ndarray) -> None:
        with replacing(self.path / IMPORTED) as file:
            np.save(file, vectors, allow_pickle=False)

    def load_imported(self) -> Floats:
        try:
            return np.asarray(np.load(self.path / IMPORTED, mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise StoreError(f"{self.path / IMPORTED} is missing or damaged: {error}") from error

    def back_up(self, target: Path) -> None:
        if os.path.lexists(target):
            raise InputError(f"{target} already exists, and a backup never overwrites.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_backup(current_backup(self.path), target)
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from error

    def as_backup(self) -> Backup:
        """For use inside a transaction."""
        return Backup.of(self._database)

    def drop_replaced_databases(self) -> None:
        """Those that a recovery put aside. Nothing can be erased from them."""
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path / DAMAGED)

    def scrub(self) -> None:
        """Remove whatever may still hold what was deleted."""
        recipes = self.catalogue.recipes().items()
        in_use = {self.space(name, recipe).folder for name, recipe in recipes}
        for folder in {*self.path.glob(f"{CACHE}/*/")} - in_use:
            shutil.rmtree(folder)
        for folder in in_use:
            clear_leftovers(folder)
        self.thumbnails.scrub()
        self._database.scrub()

    def mark(self) -> None:
        """So that no scan enters the store, and its folder is known without its database."""
        folder = self.catalogue.facts().get("folder", "")
        if not folder or marked_folder(self.path) != Path(folder):
            (self.path / STORE_MARKER).write_bytes(os.fsencode(folder))

    def faults(self) -> list[str]:
        return self._database.faults()

    @contextmanager
    def indexing(self) -> Iterator[None]:
        """Only one process at a time gives out ids, or writes caches by id."""
        try:
            with FileLock(self.path / "indexing.lock").acquire(timeout=0):
                self.mark()
                clear_leftovers(self.path)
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
