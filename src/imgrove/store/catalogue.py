"""What a library holds: its images, their files, and the recipes of its feature spaces."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imgrove.base.arrays import Floats
from imgrove.features.protocol import Recipe
from imgrove.store.database import Database

HAS_NO_FILE = "NOT EXISTS (SELECT 1 FROM files WHERE image = images.id AND present)"
FILE_COLUMNS = "path, size, modified, image, problem, present, page, twin, paired"  # as in FileRow


class FileRow(NamedTuple):
    """A file, or one page of it."""

    path: str  # relative to the folder, with forward slashes
    size: int
    modified: int
    image: int | None
    problem: str | None
    present: bool = True
    page: int = 0
    twin: int = 0  # for a RAW file, when the JPEG of the same name was modified
    paired: bool = False  # whether that JPEG is of the same shot, and so stands for it

    def is_unchanged(self, folder: Path) -> bool:
        """Whether the file is there now, with the size and time that it was indexed with."""
        try:
            status = (folder / self.path).stat()
        except OSError:
            return False
        return (status.st_size, status.st_mtime_ns) == (self.size, self.modified)


class ImageRow(NamedTuple):
    id: int
    digest: bytes
    width: int = 0
    height: int = 0
    pixels: bytes | None = None  # a hash of the decoded picture
    captured: str | None = None
    batch: int = 1  # the update that added it
    levels: Floats | None = None  # a deep picture's
    decoder: int = 1  # the version that read it


class Catalogue:
    """Paths are kept as the file system's bytes, since a name need not be valid Unicode."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def transaction(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def facts(self) -> dict[str, Any]:
        rows = self._database.query("SELECT name, value FROM facts")
        return {name: json.loads(value) for name, value in rows}

    def set_facts(self, **facts: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._database.write_many("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def revision(self) -> str | None:
        return self._value("SELECT value FROM facts WHERE name = 'revision'")

    def publish(self) -> None:
        """Make every open library take in what has changed."""
        self._database.write(
            "INSERT INTO facts VALUES ('revision', 1) ON CONFLICT DO UPDATE SET value = value + 1"
        )

    def recipes(self) -> dict[str, Recipe]:
        """By feature space, in the order they were added."""
        rows = self._database.query("SELECT name, recipe FROM spaces ORDER BY rowid")
        return {name: _recipe(json.loads(stored)) for name, stored in rows}

    def set_recipe(self, name: str, recipe: Recipe) -> None:
        stored = {
            "width": recipe.width,
            "details": recipe.details,
            "settings": recipe.settings,
            "set_bytes": recipe.set_bytes,
        }
        self._database.write(
            "INSERT INTO spaces VALUES (?, ?) ON CONFLICT DO UPDATE SET recipe = excluded.recipe",
            name,
            json.dumps(stored),
        )

    def image_count(self) -> int:
        return self._value("SELECT coalesce(max(id) + 1, 0) FROM images")

    def image(self, image: int) -> ImageRow | None:
        sql = "SELECT id, digest, width, height, pixels, captured, batch FROM images WHERE id = ?"
        rows = self._database.query(sql, image)
        return ImageRow(*rows[0]) if rows else None

    def image_with(self, digest: bytes) -> int | None:
        sql = (
            "SELECT id FROM images WHERE digest = ?1 "
            "UNION ALL SELECT image FROM aliases WHERE digest = ?1"
        )
        return self._value(sql, digest)

    def image_at(self, path: str, page: int) -> int | None:
        """What the file held last, unless that image has moved away since."""
        sql = (
            "SELECT image FROM files AS this WHERE path = ? AND page = ? AND (present OR "
            "NOT EXISTS (SELECT 1 FROM files WHERE image = this.image AND present))"
        )
        return self._value(sql, os.fsencode(path), page)

    def image_like(self, pixels: bytes, path: str) -> int | None:
        """The image with these pixels that this file held before, or that has lost its files."""
        return self._value(
            "SELECT id, id IN (SELECT image FROM files WHERE path = ?) AS was_here FROM images "
            f"WHERE pixels = ? AND (was_here OR {HAS_NO_FILE}) ORDER BY was_here DESC",
            os.fsencode(path),
            pixels,
        )

    def digests(self) -> list[bytes]:
        return self._column("SELECT digest FROM images ORDER BY id")

    def pixel_hashes(self) -> list[bytes | None]:
        return self._column("SELECT pixels FROM images ORDER BY id")

    def outdated_images(self, decoder: int) -> dict[int, bytes]:
        """Those that an older decoder read, and their pixel hashes."""
        rows = self._database.query("SELECT id, pixels FROM images WHERE decoder < ?", decoder)
        return {image: pixels or b"" for image, pixels in rows}

    def deep_levels(self) -> dict[int, Floats]:
        rows = self._database.query("SELECT id, levels FROM images WHERE levels IS NOT NULL")
        return {image: np.frombuffer(levels, "<f4").reshape(3, 2) for image, levels in rows}

    def batches(self) -> list[int]:
        return self._column("SELECT batch FROM images ORDER BY id")

    def latest_batch(self) -> int:
        return self._value("SELECT coalesce(max(batch), 0) FROM images")

    def set_batches(self, batches: Iterable[int]) -> None:
        self._database.write_many("UPDATE images SET batch = ?2 WHERE id = ?1", enumerate(batches))

    def aliases(self) -> list[tuple[bytes, int]]:
        """Further digests of images, from files whose metadata was rewritten."""
        return self._database.query("SELECT digest, image FROM aliases")

    def digests_by_size(self, sizes: Iterable[int]) -> list[tuple[int, bytes, int]]:
        """The digests and images of known files of these sizes, which a new file may be."""
        return self._database.query(
            "SELECT DISTINCT size, digest, id FROM files JOIN images ON id = image "
            "WHERE size IN (SELECT value FROM json_each(?))",
            json.dumps(list(sizes)),
        )

    def absent_images(self) -> list[int]:
        """Images none of whose files was found by the last update."""
        return self._column(f"SELECT id FROM images WHERE {HAS_NO_FILE}")

    def forgotten_images(self) -> list[int]:
        return self._column("SELECT image FROM forgotten")

    def repeated_images(self) -> list[int]:
        """Images that have more than one file. A RAW beside its JPEG is no copy."""
        return self._column(
            "SELECT image FROM files WHERE present AND NOT paired "
            "GROUP BY image HAVING count(image) > 1"
        )

    def edits(self) -> list[tuple[int, int]]:
        """(old, new): a file that held the old image came to hold the new."""
        return self._database.query("SELECT old, new FROM edits ORDER BY new")

    def files(self) -> list[FileRow]:
        return self._files("1")

    def unreadable_files(self) -> list[FileRow]:
        return self._files("image IS NULL AND present")

    def files_of(self, image: int) -> list[FileRow]:
        return sorted(self._files("image = ? AND present", image), key=lambda file: file.paired)

    def sample_of_files(self, count: int) -> list[FileRow]:
        """Evenly spread, whether or not they were there at the last update."""
        step = self.image_count() // count + 1
        ids = json.dumps(list(range(0, self.image_count(), step)))
        return self._files("image IN (SELECT value FROM json_each(?))", ids)

    def file_count(self) -> int:
        return self._value("SELECT count(image) FROM files WHERE present AND page = 0")

    def described_files(self) -> list[tuple[Any, ...]]:
        """Path, page, image, present, size, modified, width, height, captured and batch."""
        return self._database.query(
            "SELECT path, page, image, present, size, modified, width, height, captured, batch "
            "FROM files JOIN images ON id = image ORDER BY path, page"
        )

    def put_image(self, row: ImageRow) -> None:
        """A known image keeps its digest and batch, and gains this digest as an alias."""
        self._database.write(
            "INSERT INTO images "
            "(id, digest, width, height, pixels, captured, batch, levels, decoder) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id) DO UPDATE "
            "SET width = ?3, height = ?4, pixels = ?5, captured = ?6, levels = ?8, decoder = ?9",
            row.id,
            row.digest,
            row.width,
            row.height,
            row.pixels,
            row.captured,
            row.batch,
            None if row.levels is None else row.levels.astype("<f4").tobytes(),
            row.decoder,
        )
        if self.image_with(row.digest) is None:
            self._database.write("INSERT INTO aliases VALUES (?, ?)", row.digest, row.id)

    def put_edit(self, old: int, new: int) -> None:
        self._database.write("INSERT OR REPLACE INTO edits VALUES (?, ?)", new, old)

    def drop_edit(self, new: int) -> None:
        self._database.write("DELETE FROM edits WHERE new = ?", new)

    def put_files(self, files: list[FileRow]) -> None:
        """These rows replace all the pages of their paths."""
        rows = [(os.fsencode(path), *rest) for path, *rest in files]
        marks = ", ".join("?" * len(FileRow._fields))
        with self.transaction():
            self._database.write_many("DELETE FROM files WHERE path = ?", [row[:1] for row in rows])
            self._database.write_many(f"INSERT INTO files ({FILE_COLUMNS}) VALUES ({marks})", rows)

    def retry_unreadable_files(self) -> None:
        self._database.write("UPDATE files SET size = -1, modified = -1 WHERE image IS NULL")

    def set_present(self, paths: Iterable[str], present: bool) -> None:
        rows = ((present, os.fsencode(path)) for path in paths)
        self._database.write_many("UPDATE files SET present = ? WHERE path = ?", rows)

    def forget(self, stand_ins: Mapping[int, bytes]) -> None:
        """Only the ids stay, so that no other image's changes, each with a digest of nothing."""
        with self.transaction():
            for sql in (
                "DELETE FROM files WHERE image = ?",
                "DELETE FROM aliases WHERE image = ?",
                "DELETE FROM edits WHERE ? IN (old, new)",
                "INSERT OR IGNORE INTO forgotten VALUES (?)",
            ):
                self._database.write_many(sql, [(image,) for image in stand_ins])
            self._database.write_many(
                "UPDATE images SET digest = ?2, width = 0, height = 0, pixels = NULL, "
                "captured = NULL, levels = NULL WHERE id = ?1",
                stand_ins.items(),
            )
            self.publish()

    def forget_missing_unreadable_files(self) -> None:
        self._database.write("DELETE FROM files WHERE image IS NULL AND NOT present")

    def _files(self, condition: str, *values: Any) -> list[FileRow]:
        sql = f"SELECT {FILE_COLUMNS} FROM files WHERE {condition} ORDER BY path, page"
        return [
            FileRow(os.fsdecode(path), *rest) for path, *rest in self._database.query(sql, *values)
        ]

    def _column(self, sql: str, *values: Any) -> list[Any]:
        return [value for value, *_ in self._database.query(sql, *values)]

    def _value(self, sql: str, *values: Any) -> Any:
        return next(iter(self._column(sql, *values)), None)


def _recipe(stored: dict[str, Any]) -> Recipe:
    return Recipe(
        width=stored["width"],
        details=stored["details"],
        settings=stored["settings"],
        set_bytes=stored["set_bytes"],
    )
