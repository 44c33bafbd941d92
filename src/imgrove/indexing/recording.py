"""Gives ids to what was read, and writes it to the store."""

from functools import cached_property

from imgrove.arrays import Bools
from imgrove.indexing.shards import Page, Task
from imgrove.store.caches import SpaceCache
from imgrove.store.catalogue import FileRow, ImageRow
from imgrove.store.folder import Store


class Recorder:
    def __init__(
        self, store: Store, caches: dict[str, SpaceCache], described: dict[str, Bools]
    ) -> None:
        """`described` tells, for each space, which of the images known so far it holds."""
        self._store, self._catalogue = store, store.catalogue
        self._caches, self._described = caches, described
        self._known = self._catalogue.image_count()
        self._edits: dict[int, list[int]] = {}  # old image -> the new ones in its files
        self._moved: set[int] = set()  # known images that turned up in another file

    @cached_property
    def _batch(self) -> int:
        return self._catalogue.latest_batch() + 1

    @property
    def edited(self) -> int:
        return sum(map(len, self._edits.values()))

    def commit(self, outcomes: list[tuple[Task, list[Page]]]) -> None:
        """Caches go first, so that the catalogue never lists an image that they lack."""
        first_new, fresh = self._catalogue.image_count(), dict[bytes, int]()
        images, edits, files, decoded = [], [], [], {}
        for task, pages in outcomes:
            for page in pages:
                image = None
                if page.digest:
                    image, earlier = self._identify(task.file.path, page)
                    if image is None:
                        image = fresh.setdefault(page.digest, first_new + len(fresh))
                    if image < self._known and earlier != image:
                        self._moved.add(image)
                    elif earlier is not None and earlier != image:
                        edits.append((earlier, image))
                    if page.facts:
                        images.append(ImageRow(image, page.digest, *page.facts, self._batch))
                        decoded[image] = page
                stamp = (-1, -1) if page.may_pass else task.file[1:]
                twin = task.twin.modified if task.twin else 0
                files.append(
                    FileRow(task.file.path, *stamp, image, page.problem, True, page.number, twin)
                )
        for name, cache in self._caches.items():
            rows = {
                image: page.descriptions[name]
                for image, page in decoded.items()
                if name in page.descriptions
                and (
                    image >= first_new or (image < self._known and not self._described[name][image])
                )
            }
            if min(rows, default=self._known) < self._known:
                cache.forget_derived()
            cache.write(rows)
        self._store.thumbnails.write({image: page.thumbnail for image, page in decoded.items()})
        with self._catalogue.transaction():
            for row in images:
                self._catalogue.put_image(row)
            for old, new in edits:
                self._catalogue.put_edit(old, new)
                self._edits.setdefault(old, []).append(new)
            # An image that moved was not edited, whichever of its two paths was read first.
            for old in self._edits.keys() & self._moved:
                for new in self._edits.pop(old):
                    self._catalogue.drop_edit(new)
            self._catalogue.put_files(files)

    def _identify(self, path: str, page: Page) -> tuple[int | None, int | None]:
        """The known image that a page is, by its bytes or else by its pixels; and what it was."""
        assert page.digest
        image = self._catalogue.image_with(page.digest)
        earlier = self._catalogue.image_at(path, page.number) if self._known else None
        if image is None and page.facts and self._known:
            image = self._catalogue.image_like(page.facts[2], path)
        return image, earlier
