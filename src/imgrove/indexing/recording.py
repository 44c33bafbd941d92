"""Gives ids to what was read, and writes it to the store."""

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
        latest = self._catalogue.image(self._known - 1)
        self._batch, self.edited = latest.batch + 1 if latest else 1, 0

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
                    if earlier not in (None, image):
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
            self._catalogue.put_files(files)
        self.edited += len(edits)

    def _identify(self, path: str, page: Page) -> tuple[int | None, int | None]:
        """The known image that a page is, by its bytes or else by its pixels; and what it was."""
        assert page.digest
        image = self._catalogue.image_with(page.digest)
        earlier = self._catalogue.image_at(path, page.number) if self._known else None
        if image is None and page.facts and self._known:
            image = self._catalogue.image_like(page.facts[2], path)
        return image, earlier
