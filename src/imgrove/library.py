"""A library: the images of one folder, or rows of your own vectors."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.classes import class_names, start_from_names
from imgrove.clustering import DEFAULT_METHOD, grouping_method
from imgrove.clustering.feedback import Decisions
from imgrove.clustering.moves import Moves
from imgrove.clustering.protocol import Collection
from imgrove.contents import IMPORTED_SPACE, Contents
from imgrove.duplicates import duplicate_groups
from imgrove.errors import InputError, StoreError
from imgrove.export import export_images
from imgrove.features import DEFAULT_SPACE, PART_SPACE
from imgrove.features.protocol import Lines, Recipe
from imgrove.files import PathLike, absolute
from imgrove.grouping import MAX_CLUSTERS, Grouping
from imgrove.images.decode import decode, thumbnail
from imgrove.indexing import Indexer, Unreadable, UpdateReport, unreadable_files
from imgrove.nearest import Query, Scope, nearest
from imgrove.progress import Progress, ProgressLine
from imgrove.queries import Hit, content_of, identify, outlines_of
from imgrove.retrieval import DEFAULT_METHOD as DEFAULT_SEARCH
from imgrove.search import Search
from imgrove.store.folder import Store, default_store, holds_library
from imgrove.store.journal import Round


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
        spaces = [*dict.fromkeys([*self.features, *wanted] or [DEFAULT_SPACE])]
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

    def thumbnail(self, id: int) -> bytes | None:
        """A small JPEG, or None in a library of vectors."""
        return self._store.thumbnails.read(checks.image_id(id, len(self)))

    def picture(self, id: int, side: int = 1024) -> bytes:
        """A JPEG of the upright image, at most `side` pixels each way."""
        content = content_of(self._contents, checks.image_id(id, len(self)))
        return thumbnail(decode(content, checks.whole_number(side, "side", 1)), side)

    def outlines(self, id: int, using: str | None = None) -> dict[str, Lines]:
        """An image's regions, parts or strokes, by name, in one feature space or in all."""
        names = [self._contents.space_name(using)] if using else self.features
        return outlines_of(self._contents, checks.image_id(id, len(self)), names)

    def vectors(self, using: str | None = None) -> Floats:
        """(n, d), read-only, in the order of `ids`."""
        return self._contents.collection(self._contents.space_name(using)).vectors

    def nearest(
        self,
        query: Any,
        k: int | None = 10,
        using: str | None = None,
        region: Sequence[float] | None = None,
        *,
        radius: float | None = None,
        measure: str | None = None,
        grouping: Grouping | str | None = None,
        inside: int | None = None,
        outside: int | None = None,
        collapse: bool = False,
        learned: bool = True,
    ) -> list[Hit]:
        """The k images most like an id (which is left out), a file or a vector, best first.

        `region` is a box (x, y, width, height) on the query, in fractions of it. The space
        `parts` finds its content anywhere in an image, and is then the default if there.
        With `k=None` there is no limit but `radius`. A `grouping` lends its clusters to
        `inside` and `outside`, and its likeness if `learned`. `collapse` keeps one of each copy.
        """
        scope, default = self._scope(grouping, inside, outside, collapse, learned)
        box = None if region is None else checks.box(region)
        default = PART_SPACE if box and PART_SPACE in self.features else default
        space = self._contents.space_name(using or default)
        return nearest(scope, Query(query, space, box), k, radius, measure)

    def search(
        self,
        like: Any = None,
        text: str | None = None,
        method: str = DEFAULT_SEARCH,
        seed: int = 0,
        using: str | Sequence[str] | None = None,
        grouping: Grouping | str | None = None,
        *,
        inside: int | None = None,
        outside: int | None = None,
        collapse: bool = False,
        learned: bool = True,
        **options: Any,
    ) -> Search:
        """Start a search from a list of ids, files or vectors, from words, or from both.

        It learns from marks. The other arguments are as for `nearest`; `options` go to the method.
        """
        scope, default = self._scope(grouping, inside, outside, collapse, learned)
        names: Sequence[str | None] = [using] if isinstance(using, str) else using or [default]
        spaces = list(dict.fromkeys(self._contents.space_name(name) for name in names))
        single = isinstance(like, str | os.PathLike) or not isinstance(like, Iterable)
        single = single or (
            isinstance(like, np.ndarray) and like.ndim == 1 and like.dtype.kind == "f"
        )
        examples = [] if like is None else [like] if single else list(like)
        return Search(scope, examples, text, spaces, method, seed, options)

    def export(
        self, images: Iterable[int], destination: PathLike, format: str | None = None
    ) -> int:
        """Write these images as a "csv" table or a folder of copies. Returns how many files."""
        if not (ids := checks.image_ids(images, len(self))):
            raise InputError("There are no images to export.")
        return export_images(self._contents, ids, absolute(destination), format)

    def duplicates(self) -> list[list[int]]:
        """Groups of exact and near copies, the largest image of each first. Nothing is deleted.

        Exact copies share an id, so a group of one is an image with several `paths`.
        """
        return duplicate_groups(self._contents)

    def cluster(
        self,
        k: int | None = None,
        method: str = DEFAULT_METHOD,
        name: str = "default",
        using: str | None = None,
        seed: int = 0,
        *,
        classes: Sequence[str] | None = None,
        **options: Any,
    ) -> Grouping:
        """Sort the images into k clusters, or into as many as there seem to be.

        A grouping of the same name is replaced only if it has no corrections.
        With `classes`, there is one cluster for each name. `options` go to the method.
        """
        options = {key: np.asarray(value).tolist() for key, value in options.items()}  # for JSON
        self.check_cluster(k, method, name, seed, **options)
        name, using, seed = name.strip(), self._contents.space_name(using), int(seed)
        collection, make = self._contents.collection(using), grouping_method(method)
        if k and k > len(collection):
            raise InputError(f"Cannot make {k:,} clusters from {len(collection):,} images.")
        algorithm, decisions = make(collection, seed=seed, **options), Decisions()
        if classes is None:
            labels = algorithm.start(k and int(k))
        else:
            names = class_names(classes)
            if k not in (None, len(names)) or len(names) > MAX_CLUSTERS:
                raise InputError(f"Give up to {MAX_CLUSTERS:,} classes, and no other k with them.")
            labels, decisions = start_from_names(self._contents, names)
        created = [*range(len(decisions.names) or labels.max() + 1)]
        start = Round("start", Moves.between(labels[:0], labels), decisions, created)
        settings = {"method": method, "using": using, "seed": seed, "options": options}
        self._store.journal.create(name, settings, start)
        return self.grouping(name)

    def check_cluster(
        self, k: int | None, method: str, name: str, seed: int = 0, **options: Any
    ) -> None:
        """Raise now what `cluster` would raise for these arguments, rather than after indexing."""
        checks.whole_number(seed, "seed")
        if k is not None and checks.whole_number(k, "k", 1) > MAX_CLUSTERS:
            raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters, not {k:,}.")
        checks.options(options, make := grouping_method(method), method)
        make(Collection(np.zeros((1, 1), np.float32)), seed=seed, **options)  # checks their values
        self._store.journal.check_replaceable(checks.name(name, "A grouping's name"))

    def grouping(self, name: str = "default") -> Grouping:
        """Reopen a grouping, with all its corrections."""
        return Grouping(self._contents, checks.name(name, "A grouping's name"))

    def groupings(self) -> list[str]:
        """The names of its groupings."""
        return self._store.journal.names()

    def _scope(
        self,
        grouping: Grouping | str | None,
        inside: int | None,
        outside: int | None,
        collapse: bool,
        learned: bool,
    ) -> tuple[Scope, str | None]:
        """What to search, and the grouping's feature space if there is one."""
        if grouping is None:
            return Scope(self._contents, None, inside, outside, collapse, learned), None
        if not isinstance(grouping, Grouping):
            grouping = self.grouping(grouping)
        elif grouping._contents is not self._contents:
            identity, grouping = grouping.identity, self.grouping(grouping.name)
            if grouping.identity != identity:
                raise InputError("That grouping belongs to another library.")
        state = grouping._tracker.state()
        return Scope(self._contents, state, inside, outside, collapse, learned), grouping.using
