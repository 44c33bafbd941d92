"""Moving a library's root, and checking a store."""

import zlib
from pathlib import Path

import numpy as np

from imgrove.errors import InputError, StoreError
from imgrove.grouping.timeline import Timeline
from imgrove.store.folder import Store
from imgrove.store.places import share_found


def relocate(store: Store, root: Path) -> None:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    if store.catalogue.image_count() and not share_found(store.catalogue, root):
        example = next((file.path for file in store.catalogue.files()), None)
        raise InputError(f"{root} holds none of the library's files, such as {example}.")
    with store.indexing():
        store.catalogue.set_facts(folder=str(root))
        store.mark()
        store.catalogue.publish()


def verify(store: Store) -> list[str]:
    """What is wrong. Damaged caches are dropped, for the next update to make again."""
    faults = [f"library.sqlite: {fault}" for fault in store.faults()]
    for name in store.journal.names():
        try:
            timeline, (uid, _) = Timeline(), store.journal.find(name) or ("", {})
            timeline.take(store.journal.read(uid))
        except (StoreError, ValueError, LookupError, zlib.error) as error:
            faults.append(f"the journal of {name!r} cannot be replayed: {error}")
    if "folder" not in store.catalogue.facts():
        store.load_imported()
        return faults
    with store.indexing():
        images, offline = store.catalogue.image_count(), store.catalogue.absent_images()
        store.thumbnails.drop_damaged()
        if lacking := len(np.setdiff1d(np.flatnonzero(~store.thumbnails.done(images)), offline)):
            faults.append(f"{lacking:,} thumbnails are damaged or missing; an update makes them")
        for name, recipe in store.catalogue.recipes().items():
            damaged = (cache := store.space(name, recipe)).drop_damaged(images)
            lacking = len(np.setdiff1d(np.flatnonzero(~cache.done(images)), offline))
            if damaged and recipe.imported:
                faults.append(f"{damaged:,} {name} vectors were damaged; import them again")
            elif lacking and not recipe.imported:
                faults.append(
                    f"{lacking:,} {name} vectors are damaged or missing; an update makes them"
                )
        store.catalogue.publish()
    return faults
