"""Brings a store up to date with its folder, reading each new file once."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imgrove.dictionaries import learn_missing, stored_space
from imgrove.errors import UnreadableImageError
from imgrove.features.protocol import Description
from imgrove.images.decode import decode, digest, read_file, thumbnail
from imgrove.images.scan import FoundFile, scan
from imgrove.numerics.threads import in_order
from imgrove.progress import Progress
from imgrove.store.catalogue import FileRow, ImageRow
from imgrove.store.folder import Store

COMMIT_SECONDS = 2.0  # the most work that an interruption loses


class Unreadable(NamedTuple):
    path: Path
    reason: str


class UpdateReport(NamedTuple):
    added: int  # images new to the library
    read: int  # files opened
    missing: int  # files indexed earlier that are not there now
    unreadable: list[Unreadable]


class _Outcome(NamedTuple):
    """What reading one file gave: a problem, the digest of a known image, or everything."""

    file: FoundFile
    digest: bytes | None = None
    size: tuple[int, int] = (0, 0)
    thumbnail: bytes = b""
    descriptions: dict[str, Description] = {}  # noqa: RUF012


class Indexer:
    """One update. Worker threads read, decode and describe; only the calling thread writes."""

    def __init__(self, store: Store, folder: Path, names: list[str]) -> None:
        learn_missing(store, folder, names)
        spaces = {name: stored_space(store, name) for name in names}
        self._store, self._folder, self._spaces = store, folder, spaces
        # The pass of a model that gives sets also serves the spaces that need less of it.
        self._richest_first = sorted(spaces.items(), key=lambda item: -item[1].recipe.set_bytes)
        self._catalogue = store.catalogue
        self._caches = {name: store.space(name, space.recipe) for name, space in spaces.items()}
        self._known = self._catalogue.image_count()
        self._described = {name: cache.done(self._known) for name, cache in self._caches.items()}
        self._complete = np.logical_and.reduce(
            [store.thumbnails.done(self._known), *self._described.values()]
        )

    def run(self, progress: Progress) -> UpdateReport:
        work, missing = self._plan()
        if work:
            for space in self._spaces.values():
                space.prepare()
        recipes = self._catalogue.recipes()
        for name, space in self._spaces.items():
            if recipes.get(name) != space.recipe:
                self._catalogue.set_recipe(name, space.recipe)
        batch: list[_Outcome] = []
        committed = time.monotonic()
        try:
            for done, outcome in enumerate(in_order(self._read, work), 1):
                batch.append(outcome)
                progress(done, len(work))
                if time.monotonic() - committed > COMMIT_SECONDS:
                    ready, batch, committed = batch, [], time.monotonic()
                    self._commit(ready)
        finally:
            self._commit(batch)
        added = self._catalogue.image_count() - self._known
        return UpdateReport(added, len(work), missing, unreadable_files(self._store, self._folder))

    def _plan(self) -> tuple[list[FoundFile], int]:
        """The files to read, and how many are missing. Notes what came and went."""
        rows = {row.path: row for row in self._catalogue.files()}
        work, changes = [], []
        for file in scan(self._folder):
            row = rows.pop(file.path, None)
            if file.problem:
                if row != (failed := FileRow(file.path, -1, -1, None, file.problem)):
                    changes.append(failed)
            elif row is None or row[1:3] != file[1:3] or not self._needs_nothing(row.image):
                work.append(file)
            elif not row.present:
                changes.append(row._replace(present=True))
        changes += [row._replace(present=False) for row in rows.values() if row.present]
        if changes:
            self._catalogue.record([], changes)
        return work, sum(row.image is not None for row in rows.values())

    def _needs_nothing(self, image: int | None) -> bool:
        return image is None or image >= self._known or bool(self._complete[image])

    def _read(self, file: FoundFile) -> _Outcome:
        try:
            content = read_file(self._folder / file.path)
            identity = digest(content)
            image = self._catalogue.image_with(identity)
            if image is not None and self._needs_nothing(image):
                return _Outcome(file, identity)
            picture = decode(content)
        except UnreadableImageError as error:
            return _Outcome(file._replace(problem=str(error)))
        except OSError as error:  # may pass, so no size is noted and the next update tries again
            return _Outcome(FoundFile(file.path, problem=error.strerror))
        descriptions = {
            name: space.describe(picture)
            for name, space in self._richest_first
            if image is None or not self._described[name][image]
        }
        return _Outcome(file, identity, picture[1:], thumbnail(picture), descriptions)

    def _commit(self, batch: list[_Outcome]) -> None:
        """Caches go first, so that the catalogue never lists an image that they lack."""
        if not batch:
            return
        next_id = self._catalogue.image_count()
        new: dict[bytes, ImageRow] = {}
        decoded: dict[int, _Outcome] = {}
        files = []
        for outcome in batch:
            image = None
            if identity := outcome.digest:
                image = self._catalogue.image_with(identity)
                if image is None:
                    row = ImageRow(next_id + len(new), identity, *outcome.size)
                    image = new.setdefault(identity, row).id
                if outcome.thumbnail:
                    decoded[image] = outcome
            files.append(FileRow(*outcome.file[:3], image, outcome.file.problem))
        for name, cache in self._caches.items():
            rows = {i: o.descriptions[name] for i, o in decoded.items() if name in o.descriptions}
            if min(rows, default=self._known) < self._known:
                cache.forget_derived()
            cache.write(rows)
        self._store.thumbnails.write({i: o.thumbnail for i, o in decoded.items()})
        self._catalogue.record(new.values(), files)


def unreadable_files(store: Store, folder: Path) -> list[Unreadable]:
    rows = store.catalogue.unreadable_files()
    return [Unreadable(folder / row.path, str(row.problem)) for row in rows]
