"""What can be computed again from the image files: vectors, trees and thumbnails."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from imgrove.arrays import Bools, Floats
from imgrove.features.protocol import Description, Recipe
from imgrove.files import replacing
from imgrove.store.database import Database
from imgrove.store.migrations import THUMBNAILS


class RowFile:
    """A headerless matrix on disk, written by row and read through a memory map."""

    def __init__(self, path: Path, dtype: str, width: int) -> None:
        self._path, self._dtype, self._width = path, np.dtype(dtype), width
        self._row_bytes = self._dtype.itemsize * width

    def __len__(self) -> int:
        return self._path.stat().st_size // self._row_bytes if self._path.exists() else 0

    def write(self, rows: Mapping[int, Any]) -> None:
        self._path.touch()
        with open(self._path, "r+b") as file:
            for row, values in rows.items():
                file.seek(row * self._row_bytes)
                file.write(np.asarray(values, self._dtype).tobytes())
            file.flush()
            os.fsync(file.fileno())

    def read(self, rows: int) -> Floats:
        """(rows, width), read-only. Rows that were never written are zero."""
        stored = min(rows, len(self))
        if stored == 0:
            return np.zeros((rows, self._width), self._dtype)
        mapped = np.memmap(self._path, self._dtype, "r", shape=(stored, self._width))
        return (
            np.asarray(mapped) if stored == rows else np.pad(mapped, ((0, rows - stored), (0, 0)))
        )


class SpaceCache:
    """One feature space's arrays. The folder's name holds the recipe, so recipes never mix."""

    def __init__(self, parent: Path, name: str, recipe: Recipe) -> None:
        fingerprint = hashlib.sha256(json.dumps(recipe[:3], sort_keys=True).encode()).hexdigest()
        self._folder = parent / f"{name}-{fingerprint[:12]}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self.vectors = RowFile(self._folder / "vectors.f32", "<f4", recipe.width)
        self.details = {
            detail: RowFile(self._folder / f"{detail}.f16", "<f2", width)
            for detail, width in recipe.details.items()
        }
        self.sets = (
            RowFile(self._folder / "sets.u8", "u1", recipe.set_bytes) if recipe.set_bytes else None
        )
        self._done = RowFile(self._folder / "done.u8", "u1", 1)

    def done(self, images: int) -> Bools:
        """(images,) whether each image has been described."""
        done = self._done.read(images)[:, 0] > 0
        files = [self.vectors, self.sets, *self.details.values()]
        done[min(len(file) for file in files if file is not None) :] = False
        return done

    def write(self, descriptions: Mapping[int, Description]) -> None:
        self.vectors.write({image: item.vector for image, item in descriptions.items()})
        for name, file in self.details.items():
            file.write({image: item.details[name] for image, item in descriptions.items()})
        if self.sets is not None:
            self.sets.write({image: item.sets for image, item in descriptions.items()})
        self._done.write(dict.fromkeys(descriptions, np.ones(1)))  # last, so that it never lies

    def forget_derived(self) -> None:
        for path in self._folder.glob("*.npz"):
            path.unlink(missing_ok=True)

    def load_derived(self, name: str) -> dict[str, np.ndarray] | None:
        """Arrays computed from the vectors, or None if they are missing or damaged."""
        try:
            with open(self._folder / f"{name}.npz", "rb") as file, np.load(file) as saved:
                return dict(saved)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def save_derived(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        with replacing(self._folder / f"{name}.npz") as file:
            np.savez(file, allow_pickle=False, **arrays)


class Thumbnails:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._database = Database(folder / "thumbnails.sqlite", THUMBNAILS)
        self.close = self._database.close

    def done(self, images: int) -> Bools:
        """(images,) whether each image has a thumbnail."""
        done = np.zeros(images, bool)
        rows = self._database.query("SELECT image FROM thumbnails WHERE image < ?", images)
        done[[image for (image,) in rows]] = True
        return done

    def read(self, image: int) -> bytes | None:
        rows = self._database.query("SELECT jpeg FROM thumbnails WHERE image = ?", image)
        return rows[0][0] if rows else None

    def write(self, jpegs: Mapping[int, bytes]) -> None:
        self._database.write_many("INSERT OR REPLACE INTO thumbnails VALUES (?, ?)", jpegs.items())
