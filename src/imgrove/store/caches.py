"""What can be computed again from the image files: vectors, sets and trees."""

import hashlib
import json
import mmap
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from imgrove.base.arrays import Bools, Floats
from imgrove.base.files import replacing, save_to_disk
from imgrove.features.protocol import Description, Recipe


class RowFile:
    """A headerless matrix on disk, written by row and read through a memory map."""

    def __init__(self, path: Path, dtype: str, width: int) -> None:
        self._path, self._dtype, self.width = path, np.dtype(dtype), width
        self._row_bytes = self._dtype.itemsize * width

    def __len__(self) -> int:
        return self._path.stat().st_size // self._row_bytes if self._path.exists() else 0

    def modified(self) -> int:
        return self._path.stat().st_mtime_ns if self._path.exists() else 0

    def write(self, rows: Mapping[int, Any]) -> dict[int, bytes]:
        packed = {row: np.asarray(values, self._dtype).tobytes() for row, values in rows.items()}
        self._path.touch()
        with open(self._path, "r+b") as file:
            following = 0
            for row, content in packed.items():
                if row != following:
                    file.seek(row * self._row_bytes)
                file.write(content)
                following = row + 1
            save_to_disk(file)
        return packed

    def read(self, rows: int) -> np.ndarray:
        """(rows, width), read-only. Rows that were never written are zero."""
        stored = min(rows, len(self))
        if stored == 0:
            return np.zeros((rows, self.width), self._dtype)
        mapped = np.memmap(self._path, self._dtype, "r", shape=(stored, self.width))
        if stored < rows:
            return np.pad(mapped, ((0, rows - stored), (0, 0)))
        return np.asarray(mapped)


class SpaceCache:
    """One feature space's arrays. The folder's name holds the recipe, so recipes never mix."""

    def __init__(self, parent: Path, name: str, recipe: Recipe) -> None:
        text = json.dumps([recipe.width, recipe.details, recipe.settings], sort_keys=True)
        fingerprint = hashlib.sha256(text.encode()).hexdigest()
        self.folder = parent / f"{name}-{fingerprint[:12]}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.vectors = RowFile(self.folder / "vectors.f32", "<f4", recipe.width)
        self.details = {
            detail: RowFile(self.folder / f"{detail}.f16", "<f2", width)
            for detail, width in recipe.details.items()
        }
        self.sets = (
            RowFile(self.folder / "sets.u8", "u1", recipe.set_bytes) if recipe.set_bytes else None
        )
        self._files = [self.vectors, *self.details.values()]
        self._files += [] if self.sets is None else [self.sets]
        self._sums = RowFile(self.folder / "checksums.u32", "<u4", 1)
        self._done = RowFile(self.folder / "done.u8", "u1", 1)

    def done(self, images: int) -> Bools:
        """(images,) whether each image has been described."""
        done = self._done.read(images)[:, 0] > 0
        done[min(map(len, self._files)) :] = False
        return done

    def write(self, descriptions: Mapping[int, Description]) -> None:
        if not descriptions:
            return
        if (stored := min(map(len, self._files))) < len(self._done):  # a file was cut short
            self._done.write(dict.fromkeys(range(stored, len(self._done)), 0))
        sums = dict.fromkeys(descriptions, 0)
        rows = {
            image: [described.vector, *map(described.details.get, self.details), described.sets]
            for image, described in descriptions.items()
        }
        for place, file in enumerate(self._files):
            written = file.write({image: row[place] for image, row in rows.items()})
            sums = {image: zlib.crc32(written[image], sums[image]) for image in sums}
        self._sums.write(sums)
        self._done.write(dict.fromkeys(descriptions, 1))  # last, so that it never lies

    def erase(self, images: list[int]) -> None:
        self._done.write(dict.fromkeys(images, 0))
        for file in (*self._files, self._sums):
            file.write({image: np.zeros(file.width) for image in images if image < len(file)})
        self._done.write({})  # so that it is still the file that was written last
        self.forget_derived()

    def was_disturbed(self) -> bool:
        """Whether anything was written after the list of finished rows, which always comes last."""
        return max(file.modified() for file in (*self._files, self._sums)) > self._done.modified()

    def drop_damaged(self, images: int) -> int:
        """Mark the rows that fail their checksums as not done, and count them."""
        arrays, sums = [file.read(images) for file in self._files], self._sums.read(images)[:, 0]
        damaged = [
            image
            for image in np.flatnonzero(self.done(images) & (sums > 0)).tolist()
            if zlib.crc32(b"".join(array[image] for array in arrays)) != sums[image]
        ]
        self._done.write(dict.fromkeys(damaged, 0))
        if damaged:
            self.forget_derived()
        return len(damaged)

    def forget_derived(self) -> None:
        for path in self.folder.glob("*.npz"):
            path.unlink(missing_ok=True)

    def load_derived(self, name: str) -> dict[str, np.ndarray] | None:
        """Arrays computed from the vectors, or None if they are missing or damaged."""
        try:
            with open(self.folder / f"{name}.npz", "rb") as file, np.load(file) as saved:
                return dict(saved)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError):
            return None

    def save_derived(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        """On a full disk it is simply made again. A name "subset-ID.x" ends the last subset's x."""
        _, is_of_a_subset, product = name.partition(".")
        for stale in self.folder.glob(f"subset-*.{product}.npz") if is_of_a_subset else ():
            stale.unlink(missing_ok=True)
        with suppress(OSError), replacing(self.folder / f"{name}.npz") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def unload(self, arrays: list[Floats]) -> None:
        """Hand back the pages of those that are mapped from the store. They are read as needed."""
        for owner in arrays:
            while isinstance(owner, np.ndarray):
                owner = owner.base  # type: ignore[assignment]
            if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
                owner.madvise(mmap.MADV_DONTNEED)
