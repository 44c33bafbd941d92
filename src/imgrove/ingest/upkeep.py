"""Bringing a store up to date, moving its root, and checking it."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np

from imgrove.base.arrays import Bools
from imgrove.base.errors import InputError, StoreError
from imgrove.base.progress import Progress, indexing_bar
from imgrove.features import DEFAULT_SPACE
from imgrove.ingest.indexer import Indexer, UpdateReport
from imgrove.store.contents import Contents
from imgrove.store.places import default_store, holds_library, share_found
from imgrove.store.store import Store


def update(
    contents: Contents,
    features: Sequence[str] | None,
    *,
    progress: Progress | bool = True,
    executor: Executor | None = None,
    first: int = 0,
    allow_empty: bool = False,
) -> UpdateReport:
    store, folder = contents.store, contents.folder
    if folder is None:
        raise InputError("This library was made from vectors, so it has no folder to index.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not there. Mount its drive, or relocate the library.")
    spaces = _spaces_to_compute(store, features)
    with store.indexing(), indexing_bar() as bar:
        if isinstance(progress, bool):
            progress = bar if progress else lambda done, total: None
        report = Indexer(store, folder, spaces, allow_empty).run(progress, executor, first)
    if report.read and store.tables.added():
        from imgrove.exchange.metadata.columns import bind_tables

        bind_tables(contents)
    return report


def _spaces_to_compute(store: Store, features: Sequence[str] | None) -> list[str]:
    recipes = store.catalogue.recipes()
    if features is None:
        features = [] if recipes else [DEFAULT_SPACE]
    names = dict.fromkeys([*recipes, *([features] if isinstance(features, str) else features)])
    return [name for name in names if name not in recipes or not recipes[name].imported]


def relocate(contents: Contents, root: Path) -> None:
    store = contents.store
    if contents.folder is None:
        raise InputError("This library was made from vectors, so it has no folder.")
    other = default_store(root)
    if other != store.path and other.parent == store.path.parent and holds_library(other):
        raise StoreError(
            f"{root} has another library, in {other}. Back that up and delete it first."
        )
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    if store.catalogue.image_count() and not share_found(store.catalogue, root):
        example = next((file.path for file in store.catalogue.files()), None)
        raise InputError(f"{root} holds none of the library's files, such as {example}.")
    with store.indexing():
        store.catalogue.set_facts(folder=str(root))
        store.mark()
        store.catalogue.publish()


def cache_faults(store: Store) -> list[str]:
    """Damaged caches are dropped, for the next update to make again."""
    if "folder" not in store.catalogue.facts():
        store.load_imported()
        return []
    faults = []
    with store.indexing():
        images, offline = store.catalogue.image_count(), store.catalogue.absent_images()

        def lacking(done: Bools) -> int:
            return len(np.setdiff1d(np.flatnonzero(~done), offline))

        store.thumbnails.drop_damaged()
        if count := lacking(store.thumbnails.done(images)):
            faults.append(f"{count:,} thumbnails are damaged or missing; an update makes them")
        for name, recipe in store.catalogue.recipes().items():
            cache = store.space(name, recipe)
            damaged = cache.drop_damaged(images)
            if recipe.imported and damaged:
                faults.append(f"{damaged:,} {name} vectors were damaged; import them again")
            elif not recipe.imported and (count := lacking(cache.done(images))):
                faults.append(
                    f"{count:,} {name} vectors are damaged or missing; an update makes them"
                )
        store.catalogue.publish()
    return faults
