"""Gives ids to what was read, and writes it to the store."""

from functools import cached_property

from imgrove.base.arrays import Bools
from imgrove.images import decoder
from imgrove.ingest.shards import Facts, Page, Task
from imgrove.store.caches import SpaceCache
from imgrove.store.catalogue import FileRow, ImageRow
from imgrove.store.store import Store


class Recorder:
    def __init__(
        self,
        store: Store,
        caches: dict[str, SpaceCache],
        described: dict[str, Bools],
        outdated: dict[int, bytes],
    ) -> None:
        """Of the images known so far, `described` tells which each space holds, and `outdated`
        has the fingerprints of those that an older decoder read."""
        self._store, self._catalogue = store, store.catalogue
        self._caches, self._described, self._outdated = caches, described, outdated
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
                    image, earlier = self._identify(task, page)
                    if image is None:
                        image = fresh.setdefault(page.digest, first_new + len(fresh))
                    if image < self._known and earlier != image:
                        self._moved.add(image)
                    elif earlier is not None and earlier != image:
                        edits.append((earlier, image))
                    if page.facts:
                        images.append(self._image_row(image, page.digest, page.facts))
                        decoded[image] = page
                files.append(_file_row(task, page, image))
        self._write_caches(decoded, first_new)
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

    def _write_caches(self, decoded: dict[int, Page], first_new: int) -> None:
        redrawn = {
            image
            for image, page in decoded.items()
            if page.facts and self._outdated.get(image) not in (None, page.facts.fingerprint)
        }
        for name, cache in self._caches.items():
            described = self._described[name]
            lacking = {image for image in decoded if image < self._known and not described[image]}
            rows = {
                image: page.descriptions[name]
                for image, page in decoded.items()
                if name in page.descriptions
                and (image >= first_new or image in lacking or image in redrawn)
            }
            if min(rows, default=self._known) < self._known:
                cache.forget_derived()
            cache.write(rows)
        self._store.thumbnails.write({image: page.thumbnail for image, page in decoded.items()})

    def _identify(self, task: Task, page: Page) -> tuple[int | None, int | None]:
        """The known image that a page is, by its bytes or else by its pixels; and what it was."""
        assert page.digest
        path, image = task.file.path, self._catalogue.image_with(page.digest)
        earlier = self._catalogue.image_at(path, page.number) if self._known else None
        if task.twin and not page.paired and earlier == self._catalogue.image_at(task.twin.path, 0):
            earlier = None  # it was taken for that JPEG, whose decisions are not about it
        if image is None and page.facts and self._known:
            image = self._catalogue.image_like(page.facts.fingerprint, path)
        return image, earlier

    def _image_row(self, image: int, digest: bytes, facts: Facts) -> ImageRow:
        return ImageRow(
            id=image,
            digest=digest,
            width=facts.width,
            height=facts.height,
            pixels=facts.fingerprint,
            captured=facts.captured,
            batch=self._batch,
            levels=facts.levels,
            decoder=decoder.VERSION,
        )


def _file_row(task: Task, page: Page, image: int | None) -> FileRow:
    return FileRow(
        path=task.file.path,
        size=-1 if page.may_pass else task.file.size,
        modified=-1 if page.may_pass else task.file.modified,
        image=image,
        problem=page.problem,
        page=page.number,
        twin=task.twin.modified if task.twin else 0,
        paired=page.paired,
    )
