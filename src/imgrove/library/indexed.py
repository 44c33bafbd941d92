"""A library's images, and keeping them up to date."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.contents import IMPORTED_SPACE, Contents
from imgrove.errors import InputError, StoreError
from imgrove.features import DEFAULT_SPACE
from imgrove.features.protocol import Lines, Recipe
from imgrove.files import PathLike, absolute
from imgrove.grouping.following import follow_folders
from imgrove.images.decode import thumbnail
from imgrove.indexing import forgetting, upkeep
from imgrove.indexing.indexer import Indexer, Unreadable, UpdateReport, unreadable_files
from imgrove.progress import Progress, ProgressLine
from imgrove.queries import identify, outlines_of
from imgrove.store.folder import Store
from imgrove.store.places import default_store, holds_library, moved_from
from imgrove.units import Units

if TYPE_CHECKING:
    import pandas as pd


class IndexedImages:
    def __init__(self, store: Store, vectors: Floats | None = None) -> None:
        self._store, self._contents = store, Contents(store, vectors)
        self.store: Path = store.path
        self.identity: str = store.catalogue.facts()["identity"]

    @classmethod
    def open(cls, folder: PathLike, store: PathLike | None = None) -> Self:
        """The library of an image folder. It holds no images until `update` is called."""
        root = absolute(folder)
        path = default_store(root) if store is None else absolute(store)
        if not holds_library(path):
            if not root.is_dir():
                raise InputError(
                    f"{root} {'is not a folder' if root.exists() else 'does not exist'}."
                )
            cls.check_not_moved(root, store)
        opened = Store(path)
        if (owner := opened.claim(folder=str(root)).get("folder")) != str(root):
            moved = " If that has moved, run: " + join(
                ["imgrove", "relocate", "--store", str(path), str(root)]
            )
            raise StoreError(
                f"The store {path} belongs to {owner or 'a library of vectors'}, not to {root}. "
                f"Give each folder a store of its own.{moved if owner else ''}"
            )
        return cls(opened)

    @staticmethod
    def check_not_moved(folder: PathLike, store: PathLike | None = None) -> None:
        """Refuses to start on a folder that is another library's, moved."""
        root = absolute(folder)
        if store is None and (old := moved_from(root)):
            raise StoreError(
                f"{root} looks like the library of {old}, moved. To keep its work, run: "
                f"{join(['imgrove', 'relocate', str(old), str(root)])}. Or give a new store."
            )

    @staticmethod
    def exists(folder: PathLike, store: PathLike | None = None) -> bool:
        """Whether `open` would find a library, rather than start one."""
        return holds_library(default_store(absolute(folder)) if store is None else absolute(store))

    @classmethod
    def from_vectors(cls, X: Any, store: PathLike | None = None) -> Self:
        """A library of an (n, d) array, compared by Euclidean distance. Ids are row numbers.

        Without a store the library is temporary, and a float32 array is used in place.
        """
        array = checks.matrix(X)
        if Units.of(array).origin is None:  # or else float32 would lose their differences
            array = np.ascontiguousarray(array, np.float32)
        opened = Store(None if store is None else absolute(store))
        with opened.indexing():
            if opened.catalogue.facts():
                raise StoreError(f"{opened.path} already holds a library. Use Library.load.")
            if store is not None:
                opened.save_imported(array)
            opened.catalogue.set_recipe(IMPORTED_SPACE, Recipe(array.shape[1], {}, {}))
            opened.claim()
        return cls(opened, array if store is None else None)

    @classmethod
    def load(cls, store: PathLike) -> Self:
        """Reopen any library from its store."""
        path = absolute(store)
        if not holds_library(path) or not (opened := Store(path)).catalogue.facts():
            raise StoreError(f"There is no library in {path}.")
        return cls(opened)

    def update(
        self,
        features: Sequence[str] | None = None,
        *,
        progress: Progress | bool = True,
        executor: Executor | None = None,
        first: int = 0,
        allow_empty: bool = False,
    ) -> UpdateReport:
        """Index what is new or changed. `features` adds feature spaces.

        `progress` is True for a line on stderr, False for none, or a function of (done, total).
        An `executor` reads the files in place of this process's threads. With `first`, files
        are read in random order, and so many can be used while the rest are still being read.
        A folder that has lost all its images is taken for an unmounted drive, unless `allow_empty`.
        """
        if self.folder is None:
            raise InputError("This library was made from vectors, so it has no folder to index.")
        if not self.folder.is_dir():
            raise InputError(
                f"{self.folder} is not there. Mount its drive, or relocate the library."
            )
        recipes = self._store.catalogue.recipes()
        wanted = [features] if isinstance(features, str) else features
        names = [*recipes, *([DEFAULT_SPACE] if wanted is None and not recipes else wanted or [])]
        spaces = [
            name
            for name in dict.fromkeys(names)
            if name not in recipes or not recipes[name].imported
        ]
        if isinstance(progress, bool):
            progress = ProgressLine() if progress else lambda done, total: None
        with self._store.indexing():
            indexer = Indexer(self._store, self.folder, spaces, allow_empty)
            report = indexer.run(progress, executor, first)
        if report.read and self._store.tables.added():
            from imgrove.metadata.columns import bind_tables

            bind_tables(self._contents)
        follow_folders(self._contents)
        return report

    def relocate(self, folder: PathLike) -> None:
        """Point the library at its folder's new place. Nothing is described again."""
        if self.folder is None:
            raise InputError("This library was made from vectors, so it has no folder.")
        if (
            (other := default_store(root := absolute(folder))) != self.store
            and holds_library(other)
            and self.store.parent == other.parent
        ):
            raise StoreError(
                f"{root} has another library, in {other}. Back that up and delete it first."
            )
        upkeep.relocate(self._store, root)

    def offline(self) -> Ints:
        """The ids of the images whose files the last update did not find."""
        return np.setdiff1d(self._contents.absent, self._store.catalogue.forgotten_images()).astype(
            int
        )

    def forget(self, ids: Iterable[int] | None = None) -> int:
        """Erase these offline images, or all, for good. Returns how many."""
        images = None if ids is None else checks.image_ids(ids, len(self))
        return forgetting.forget(self._store, images)

    def verify(self) -> list[str]:
        """Check the whole store, and return what is wrong. Damaged caches are dropped."""
        return upkeep.verify(self._store)

    @property
    def folder(self) -> Path | None:
        return self._contents.folder

    def __len__(self) -> int:
        return len(self._contents)

    def __repr__(self) -> str:
        return f"<Library of {len(self):,} images in {self.store}>"

    @property
    def ids(self) -> Ints:
        """(n,) one id for each distinct content. New images are appended."""
        return np.arange(len(self))

    @property
    def features(self) -> list[str]:
        """The names of its feature spaces. The first is the default."""
        return list(self._store.catalogue.recipes())

    def paths(self, id: int) -> list[Path]:
        """Every file that had this image's content at the last update."""
        files, folder = self._store.catalogue.files_of(checks.image_id(id, len(self))), self.folder
        return [*dict.fromkeys(folder / file.path for file in files)] if folder else []

    def table(self, where: Any = None) -> "pd.DataFrame":
        """A row for each file, or each page of a TIFF, with its image's id and its metadata."""
        from imgrove.metadata.columns import files_table
        from imgrove.metadata.filters import matching_files

        table = files_table(self._contents)
        return (table if where is None else table[matching_files(table, where)]).reset_index(
            drop=True
        )

    def id_of(self, path: PathLike) -> int:
        """The image that has this file's content."""
        if (image := identify(self._contents, path)) is None:
            raise InputError(f"{path} is not in the library.")
        return image

    def file_count(self) -> int:
        """How many files hold its images. Copies make this more than `len(library)`."""
        return self._store.catalogue.file_count()

    def unreadable(self) -> list[Unreadable]:
        """The files that the last update could not read, with the reasons."""
        return unreadable_files(self._store, self.folder) if self.folder else []

    def ignored(self) -> dict[str, int]:
        """How many files the last update took for no images, by extension."""
        return self._store.catalogue.facts().get("ignored", {})

    def thumbnail(self, id: int) -> bytes | None:
        """A small JPEG, or None in a library of vectors."""
        return self._store.thumbnails.read(checks.image_id(id, len(self)))

    def picture(self, id: int, side: int = 1024) -> bytes:
        """A JPEG of the upright image, at most `side` pixels each way."""
        image, side = checks.image_id(id, len(self)), checks.whole_number(side, "side", 1)
        return thumbnail(self._contents.picture(image, side), side)

    def outlines(self, id: int, using: str | None = None) -> dict[str, Lines]:
        """An image's regions, parts or strokes, by name, in one feature space or in all."""
        names = [self._contents.space_name(using)] if using else self.features
        return outlines_of(self._contents, checks.image_id(id, len(self)), names)

    def vectors(self, using: str | None = None) -> Floats:
        """(n, d), read-only, in the order of `ids`."""
        return self._contents.vectors(self._contents.space_name(using))
