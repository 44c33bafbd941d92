"""The files that are duplicates: all but the first of a group can go, and nothing is lost."""

import os
from collections.abc import Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from imgrove.base.errors import InputError, UnreadableImageError
from imgrove.images.sources import digest
from imgrove.search.copies.evidence import facts_of
from imgrove.search.copies.groups import near_copies
from imgrove.store.contents import Contents

TRIED_KEEPERS = 4


class Copy(NamedTuple):
    image: int
    paths: list[Path]  # each a file of its own; none in a library of vectors


def duplicate_groups(contents: Contents) -> list[list[Copy]]:
    """As the files are now: one that has changed since it was indexed is left out."""
    if not (folder := contents.folder):
        return sorted([Copy(image, []) for image in group] for group in near_copies(contents))
    if not folder.is_dir():
        raise InputError(f"{folder} is not there, and copies are checked on the files themselves.")
    catalogue, groups = contents.store.catalogue, near_copies(contents)
    grouped = {image for group in groups for image in group}
    repeated = [image for image in catalogue.repeated_images() if image < len(contents)]
    rewritten = {image for _, image in catalogue.aliases()}
    found = []
    for group in sorted(
        [*groups, *([image] for image in repeated if image not in grouped)], key=min
    ):
        copies = [Copy(image, _files_of(contents, image, image in rewritten)) for image in group]
        has_keeper = bool(copies[0].paths)
        for part in [copies] if has_keeper else [[copy] for copy in copies]:
            if sum(len(copy.paths) for copy in part) > 1:
                found.append([copy for copy in part if copy.paths])
    return found


def _files_of(contents: Contents, image: int, was_rewritten: bool) -> list[Path]:
    """One name for each file. A link is no second file, and a RAW is more than its JPEG."""
    folder, rows = contents.folder, contents.store.catalogue.files_of(image)
    assert folder
    # A file of several pages is listed once, by its first.
    paths = [
        folder / row.path
        for row in rows
        if not (row.page or row.paired) and row.is_unchanged(folder)
    ]
    distinct: dict[Hashable, Path] = {}
    for path in sorted(paths, key=lambda path: path.resolve() != path):
        with suppress(OSError):
            distinct.setdefault(_identity(path), path)
    paths = list(distinct.values())
    if not was_rewritten:
        return paths
    return _largest_group(paths)


def _largest_group(paths: list[Path]) -> list[Path]:
    """Of files that need not be identical, since one may have been given keywords."""
    digest_of, facts = cache(digest), cache(facts_of)

    def holds_all_of(keeper: Path, other: Path) -> bool:
        with suppress(OSError, UnreadableImageError):
            if digest_of(keeper) == digest_of(other):
                return True
            return facts(keeper).agree(facts(other)) and facts(keeper).cover(facts(other))
        return False

    groups = [
        [keeper, *(path for path in paths if path != keeper and holds_all_of(keeper, path))]
        for keeper in paths[:TRIED_KEEPERS]
    ]
    return max(groups, key=len, default=[])


def _identity(path: Path) -> Hashable:
    """Some network file systems number no files."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
