"""The ways to come by a library's store: by its folder, by its path, from vectors, or anew."""

from pathlib import Path
from shlex import join

import numpy as np

from imgrove.algorithms.numerics.units import Units
from imgrove.base import checks
from imgrove.base.errors import InputError, StoreError
from imgrove.base.files import PathLike, absolute
from imgrove.features.protocol import Recipe
from imgrove.store.backup import read_backup
from imgrove.store.contents import IMPORTED_SPACE, Contents
from imgrove.store.places import default_store, holds_library, marked_folder, moved_from
from imgrove.store.store import IMPORTED, Store


def store_path(folder: PathLike, store: PathLike | None) -> Path:
    return default_store(absolute(folder)) if store is None else absolute(store)


def open_folder(folder: PathLike, store: PathLike | None) -> Contents:
    root, path = absolute(folder), store_path(folder, store)
    if not holds_library(path):
        if not root.is_dir():
            raise InputError(f"{root} {'is not a folder' if root.exists() else 'does not exist'}.")
        check_not_moved(root, store)
    opened = Store(path)
    owner = opened.claim(folder=str(root)).get("folder")
    if owner != str(root):
        command = join(["imgrove", "relocate", "--store", str(path), str(root)])
        advice = f" If that has moved, run: {command}" if owner else ""
        raise StoreError(
            f"The store {path} belongs to {owner or 'a library of vectors'}, not to {root}. "
            f"Give each folder a store of its own.{advice}"
        )
    return Contents(opened)


def check_not_moved(folder: PathLike, store: PathLike | None) -> None:
    root = absolute(folder)
    if store is None and (old := moved_from(root)):
        command = join(["imgrove", "relocate", str(old), str(root)])
        raise StoreError(
            f"{root} looks like the library of {old}, moved. To keep its work, run: {command}. "
            "Or give a new store."
        )


def open_vectors(vectors: object, store: PathLike | None) -> Contents:
    array = checks.matrix(vectors)
    if Units.of(array).origin is None:  # or else float32 would lose their differences
        array = np.ascontiguousarray(array, np.float32)
    opened = Store(None if store is None else absolute(store))
    with opened.indexing():
        if opened.catalogue.facts():
            raise StoreError(f"{opened.path} already holds a library. Use Library.load.")
        if store is not None:
            opened.save_imported(array)
        opened.catalogue.set_recipe(IMPORTED_SPACE, Recipe(array.shape[1], {}, {}))
        opened.claim()
    return Contents(opened, array if store is None else None)


def load(store: PathLike) -> Contents:
    path = absolute(store)
    if not holds_library(path) or not (opened := Store(path)).catalogue.facts():
        raise StoreError(f"There is no library in {path}.")
    return Contents(opened)


def renew(folder: PathLike | None, backup: PathLike, store: PathLike | None) -> Contents:
    """An empty library in a damaged store, ready to take that backup in."""
    identity = read_backup(absolute(backup)).library
    if (place := store or folder) is None:
        raise InputError("Give the folder of images, or the store.")
    path = store_path(place, store)
    root = marked_folder(path) if folder is None else absolute(folder)
    is_of_vectors = (path / IMPORTED).exists()
    if not (is_of_vectors or (root and root.is_dir())):
        raise InputError(f"Give the folder of images of {path}, and mount its drive.")
    renewed = Store.renewed(path)
    facts = {} if is_of_vectors else {"folder": str(root)}
    if identity and renewed.backups.folder in absolute(backup).parents:
        facts["identity"] = identity  # so that its own backups go on belonging to it
    if is_of_vectors:
        width = renewed.load_imported().shape[1]
        renewed.catalogue.set_recipe(IMPORTED_SPACE, Recipe(width, {}, {}))
    renewed.claim(**facts)
    return Contents(renewed)
