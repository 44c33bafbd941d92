"""A library: the images of one folder, or rows of your own vectors."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.clustering import DEFAULT_METHOD, grouping_method
from imgrove.contents import IMPORTED_SPACE, Contents
from imgrove.errors import InputError, StoreError, UnreadableImageError
from imgrove.features import DEFAULT_SPACE, feature_space
from imgrove.features.protocol import Recipe
from imgrove.files import PathLike, absolute
from imgrove.grouping import MAX_CLUSTERS, Grouping
from imgrove.images.decode import decode, read_file
from imgrove.index.neighbours import nearest_rows
from imgrove.indexing import Indexer, Unreadable, UpdateReport, unreadable_files
from imgrove.progress import Progress, ProgressLine
from imgrove.store.folder import Store, default_store, holds_library
from imgrove.store.journal import Moves, Round


class Hit(NamedTuple):
    id: int
    score: float  # 1 - d²/2 for the distance d: the cosine, where vectors have unit length


class Library:
    """Make one with `open`, `from_vectors` or `load`."""

    def __init__(self, store: Store, vectors: Floats | None = None) -> None:
        self._store, self._contents = store, Contents(store, vectors)
        self.store: Path = store.path
        self.identity: str = store.catalogue.facts()["identity"]
        self.folder: Path | None = self._contents.folder

    @classmethod
    def open(cls, folder: PathLike, store: PathLike | None = None) -> "Library":
        """The library of an image folder. It holds no images until `update` is called."""
        root = absolute(folder)
        if not root.is_dir():
            raise InputError(
                f"{root} is not a folder." if root.exists() else f"{root} does not exist."
            )
        opened = Store(default_store(root) if store is None else absolute(store))
        owner = opened.claim(folder=str(root)).get("folder")
        if owner != str(root):
            raise StoreError(
                f"The store {opened.path} belongs to {owner or 'a library of vectors'}, "
                f"not to {root}. Give each folder a store of its own."
            )
        return cls(opened)

    @staticmethod
    def exists(folder: PathLike, store: PathLike | None = None) -> bool:
        """Whether `open` would find a library, rather than start one."""
        return holds_library(default_store(absolute(folder)) if store is None else absolute(store))

    @classmethod
    def from_vectors(cls, vectors: Any, store: PathLike | None = None) -> "Library":
        """A library of an (n, d) array, compared by Euclidean distance. Ids are row numbers.

        Without a store the library is temporary, and a float32 array is used in place.
        """
        array = checks.vectors(vectors)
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
    def load(cls, store: PathLike) -> "Library":
        """Reopen any library from its store."""
        path = absolute(store)
        if not holds_library(path) or not (opened := Store(path)).catalogue.facts():
            raise StoreError(f"There is no library in {path}.")
        return cls(opened)

    def update(
        self, features: Sequence[str] | None = None, *, progress: Progress | bool = True
    ) -> UpdateReport:
        """Index what is new or changed. `features` adds feature spaces.

        `progress` is True for a line on stderr, False for none, or a function of (done, total).
        """
        if self.folder is None:
            raise InputError("This library was made from vectors, so it has no folder to index.")
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} is not there. Is its drive mounted?")
        wanted = [features] if isinstance(features, str) else features or []
        spaces = {
            name: feature_space(name) for name in [*self.features, *wanted] or [DEFAULT_SPACE]
        }
        if isinstance(progress, bool):
            progress = ProgressLine() if progress else lambda done, total: None
        with self._store.indexing():
            return Indexer(self._store, self.folder, spaces).run(progress)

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
        paths = self._store.catalogue.paths(checks.image_id(id, len(self)))
        return [self.folder / path for path in paths] if self.folder else []

    def file_count(self) -> int:
        """How many files hold its images. Copies make this more than `len(library)`."""
        return self._store.catalogue.file_count()

    def unreadable(self) -> list[Unreadable]:
        """The files that the last update could not read, with the reasons."""
        return unreadable_files(self._store, self.folder) if self.folder else []

    def thumbnail(self, id: int) -> bytes | None:
        """A small JPEG, or None in a library of vectors."""
        return self._store.thumbnails.read(checks.image_id(id, len(self)))

    def vectors(self, using: str | None = None) -> Floats:
        """(n, d), read-only, in the order of `ids`."""
        return self._contents.collection(self._contents.space_name(using)).vectors

    def nearest(self, query: Any, k: int = 10, using: str | None = None) -> list[Hit]:
        """The k images most like an id (which is left out), a file or a vector, best first."""
        k, using = checks.whole_number(k, "k", 1), self._contents.space_name(using)
        vectors, hidden = self.vectors(using), self._contents.absent
        if isinstance(query, int | np.integer):
            image = checks.image_id(query, len(vectors))
            vector, hidden = vectors[image], np.append(hidden, image)
        elif isinstance(query, str | os.PathLike):
            vector = self._describe(absolute(query), using)
        elif np.shape(query) == vectors.shape[1:]:
            vector = checks.vectors([query])[0]
        else:
            raise InputError(
                f"A query is an id, a path or a vector of length {vectors.shape[1]}; "
                f"this is a {type(query).__name__} of shape {np.shape(query)}."
            )
        rows, scores = nearest_rows(vectors, vector, k, hidden)
        return list(map(Hit, rows.tolist(), scores.tolist()))

    def cluster(
        self,
        k: int | None = None,
        method: str = DEFAULT_METHOD,
        name: str = "default",
        using: str | None = None,
        seed: int = 0,
        **options: Any,
    ) -> Grouping:
        """Sort the images into k clusters, or into as many as there seem to be.

        A grouping of the same name is replaced only if it has no corrections.
        `options` go to the method.
        """
        options = {key: np.asarray(value).tolist() for key, value in options.items()}  # for JSON
        self.check_cluster(k, method, name, seed, **options)
        name, using, seed = name.strip(), self._contents.space_name(using), int(seed)
        collection, make = self._contents.collection(using), grouping_method(method)
        if k and k > len(collection):
            raise InputError(f"Cannot make {k:,} clusters from {len(collection):,} images.")
        labels = make(collection, seed=seed, **options).start(k and int(k))
        settings = {"method": method, "using": using, "seed": seed, "options": options}
        start = Round(
            "start", Moves.between(labels[:0], labels), created=[*range(labels.max() + 1)]
        )
        self._store.journal.create(name, settings, start)
        return self.grouping(name)

    def check_cluster(
        self, k: int | None, method: str, name: str, seed: int = 0, **options: Any
    ) -> None:
        """Raise now what `cluster` would raise for these arguments, rather than after indexing."""
        checks.whole_number(seed, "seed")
        if k is not None and checks.whole_number(k, "k", 1) > MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters, not {k:,}.")
        known = set(inspect.signature(grouping_method(method)).parameters) - {"collection"}
        if unknown := sorted(options.keys() - known):
            raise InputError(f"Method {method!r} has no option {unknown[0]!r}.")
        self._store.journal.check_replaceable(checks.name(name, "A grouping's name"))

    def grouping(self, name: str = "default") -> Grouping:
        """Reopen a grouping, with all its corrections."""
        return Grouping(self._contents, checks.name(name, "A grouping's name"))

    def groupings(self) -> list[str]:
        """The names of its groupings."""
        return self._store.journal.names()

    def _describe(self, path: Path, using: str) -> Floats:
        if using == IMPORTED_SPACE:
            raise InputError("This library was made from vectors: query it by an id or a vector.")
        space = feature_space(using)
        if space.recipe != self._store.catalogue.recipes()[using]:
            raise StoreError(f"The {using} vectors follow an older recipe. Update the library.")
        try:
            picture = decode(read_file(path), space.side)
        except (OSError, UnreadableImageError) as error:
            reason = getattr(error, "strerror", error)
            raise UnreadableImageError(f"Cannot read {path}: {reason}.") from error
        space.prepare()
        return space.describe(picture).vector
