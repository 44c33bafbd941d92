"""A library's groups of copies, and which images to leave out when they are collapsed."""

import warnings

import numpy as np

from imgrove.algorithms.copies.keepers import Copies
from imgrove.base.arrays import Bools, Ints
from imgrove.search.copies.evidence import Evidence
from imgrove.store.contents import Contents

CACHE_NAME = "copy-groups"


def copies_of(contents: Contents) -> Copies:
    return contents.kept("copies", lambda: _load_or_find(contents))


def near_copies(contents: Contents) -> list[list[int]]:
    """Groups of two images or more, each with its keeper first, and then the larger."""

    def find() -> list[list[int]]:
        keepers, groups = copies_of(contents).keepers, dict[int, list[int]]()
        for image in np.flatnonzero(keepers != np.arange(len(keepers))).tolist():
            groups.setdefault(int(keepers[image]), []).append(image)
        return [[keeper, *sorted(rest, key=area, reverse=True)] for keeper, rest in groups.items()]

    def area(image: int) -> int:
        row = contents.store.catalogue.image(image)
        return row.width * row.height if row else 0

    return contents.kept("near copies", find)


def redundant(contents: Contents, settled: list[int] | Ints, hidden: Bools) -> Bools:
    """`hidden`, every copy of a `settled` image, and all but the first open copy of any other."""
    keepers = copies_of(contents).keepers
    hidden = hidden | np.isin(keepers, keepers[np.array(settled, int)])
    for group in near_copies(contents):
        hidden[[image for image in group if not hidden[image]][1:]] = True
    return hidden


def _load_or_find(contents: Contents) -> Copies:
    collection = contents.collection(contents.space_name(None))
    if not contents.folder:
        return collection.derived(CACHE_NAME, Copies, lambda _: Copies.of_vectors(collection))
    assert collection.shelf
    skipped = np.union1d(contents.absent, collection.lacking).astype(int)
    saved = collection.shelf.load_derived(CACHE_NAME)
    if saved and len(saved["keepers"]) == len(collection):
        gone = np.setdiff1d(skipped, saved["skipped"])
        is_alone = np.bincount(saved["kin"])[saved["kin"][gone]] == 1
        if is_alone.all() and np.isin(saved["skipped"], skipped).all():
            return Copies.from_arrays(saved)
    evidence = Evidence(contents)
    copies = Copies.of_pictures(collection, evidence, skipped)
    if evidence.unseen:  # so this answer is not kept
        warnings.warn(
            f"{len(evidence.unseen):,} images were not checked for copies, because their files "
            "have gone or changed. Mount their drive, or index the folder again.",
            stacklevel=2,
        )
    else:
        collection.shelf.save_derived(CACHE_NAME, copies.to_arrays() | {"skipped": skipped})
    return copies
