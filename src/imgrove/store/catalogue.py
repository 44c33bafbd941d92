"""What a library holds: its images, their files, and the recipes of its feature spaces."""

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from imgrove.features.protocol import Recipe
from imgrove.store.database import Database


class FileRow(NamedTuple):
    path: str  # relative to the folder, with forward slashes
    size: int
    modified: int
    image: int | None
    problem: str | None
    present: bool = True


class ImageRow(NamedTuple):
    id: int
    digest: bytes
    width: int
    height: int


class Catalogue:
    """Paths are kept as the file system's bytes, since a name need not be valid Unicode."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def facts(self) -> dict[str, Any]:
        rows = self._database.query("SELECT name, value FROM facts")
        return {name: json.loads(value) for name, value in rows}

    def set_facts(self, **facts: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in facts.items()]
        self._database.write_many("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def recipes(self) -> dict[str, Recipe]:
        """By feature space, in the order they were added."""
        rows = self._database.query("SELECT name, recipe FROM spaces ORDER BY rowid")
        return {name: Recipe(**json.loads(recipe)) for name, recipe in rows}

    def set_recipe(self, name: str, recipe: Recipe) -> None:
        self._database.query(
            "INSERT INTO spaces VALUES (?, ?) ON CONFLICT DO UPDATE SET recipe = excluded.recipe",
            name,
            json.dumps(recipe._asdict()),
        )

    def image_count(self) -> int:
        return int(self._database.query("SELECT coalesce(max(id) + 1, 0) FROM images")[0][0])

    def image_with(self, digest: bytes) -> int | None:
        rows = self._database.query("SELECT id FROM images WHERE digest = ?", digest)
        return rows[0][0] if rows else None

    def absent_images(self) -> list[int]:
        """Images none of whose files was found by the last update."""
        rows = self._database.query(
            "SELECT id FROM images WHERE NOT EXISTS "
            "(SELECT 1 FROM files WHERE image = images.id AND present)"
        )
        return [image for (image,) in rows]

    def repeated_images(self) -> list[int]:
        """Images that have more than one file."""
        sql = "SELECT image FROM files WHERE present GROUP BY image HAVING count(image) > 1"
        return [image for (image,) in self._database.query(sql)]

    def pixels(self, image: int) -> int:
        rows = self._database.query("SELECT width * height FROM images WHERE id = ?", image)
        return rows[0][0] if rows else 0

    def files(self) -> list[FileRow]:
        return self._files("1")

    def unreadable_files(self) -> list[FileRow]:
        return self._files("image IS NULL AND present")

    def paths(self, image: int) -> list[str]:
        return [file.path for file in self._files("image = ? AND present", image)]

    def file_count(self) -> int:
        return int(self._database.query("SELECT count(image) FROM files WHERE present")[0][0])

    def record(self, images: Iterable[ImageRow], files: Iterable[FileRow]) -> None:
        with self._database.transaction():
            self._database.write_many("INSERT INTO images VALUES (?, ?, ?, ?)", images)
            self._database.write_many(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)",
                ((os.fsencode(file.path), *file[1:]) for file in files),
            )
            self._database.query(
                "INSERT INTO facts VALUES ('revision', 1) "
                "ON CONFLICT DO UPDATE SET value = value + 1"
            )

    def _files(self, condition: str, *values: Any) -> list[FileRow]:
        rows = self._database.query(f"SELECT * FROM files WHERE {condition} ORDER BY path", *values)
        return [FileRow(os.fsdecode(path), *rest) for path, *rest in rows]
