"""A small JPEG of each image."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from imgrove.base.arrays import Bools
from imgrove.base.errors import DamagedStoreError
from imgrove.store.database import Database
from imgrove.store.migrations import THUMBNAILS


class Thumbnails:
    """A damaged file is started afresh, and the next update fills it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / "thumbnails.sqlite"
        try:
            self._database = Database(self._path, THUMBNAILS)
        except DamagedStoreError:
            self._start_afresh()

    def done(self, images: int) -> Bools:
        """(images,) whether each image has a thumbnail."""
        if self._query("SELECT count(*), max(image) + 1 FROM thumbnails") == [(images, images)]:
            return np.ones(images, bool)
        done = np.zeros(images, bool)
        sql = "SELECT image FROM thumbnails INDEXED BY thumbnails_by_image WHERE image < ?"
        done[[image for (image,) in self._query(sql, images)]] = True
        return done

    def read(self, image: int) -> bytes | None:
        rows = self._query("SELECT jpeg FROM thumbnails WHERE image = ?", image)
        return rows[0][0] if rows else None

    def write(self, jpegs: Mapping[int, bytes]) -> None:
        try:
            self._database.write_many(
                "INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", jpegs.items()
            )
        except DamagedStoreError:
            self.close()
            self._start_afresh()
            self.write(jpegs)

    def erase(self, images: list[int]) -> None:
        self._database.write_many("DELETE FROM thumbnails WHERE image = ?", [(i,) for i in images])

    def scrub(self) -> None:
        self._database.scrub()

    def drop_damaged(self) -> None:
        """The whole file, or the rows that do not start and end as a JPEG does."""
        with suppress(DamagedStoreError):
            if not self._database.faults():
                self._database.write(
                    "DELETE FROM thumbnails "
                    "WHERE substr(jpeg, 1, 2) != x'ffd8' OR substr(jpeg, -2) != x'ffd9'"
                )
                return
        self.close()
        self._start_afresh()

    def close(self) -> None:
        self._database.close()

    def _query(self, sql: str, *values: int) -> list[tuple]:
        try:
            return self._database.query(sql, *values)
        except DamagedStoreError:
            self.close()
            self._start_afresh()
            return []

    def _start_afresh(self) -> None:
        for path in self._path.parent.glob(f"{self._path.name}*"):
            path.unlink()
        self._database = Database(self._path, THUMBNAILS)
