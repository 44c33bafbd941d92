"""`Library`, the door to one folder's images. It only hands each call to the part that does it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from imgrove.algorithms.clustering import DEFAULT_METHOD
from imgrove.algorithms.ranking import DEFAULT_METHOD as DEFAULT_SEARCH
from imgrove.base import checks
from imgrove.base.arrays import Floats, Ints
from imgrove.base.errors import InputError, ModelUnavailableError
from imgrove.base.files import PathLike, absolute
from imgrove.base.notebooks import shown_hits
from imgrove.base.progress import Progress
from imgrove.exchange import models
from imgrove.features import PART_SPACE, SPACES
from imgrove.features.protocol import Lines
from imgrove.grouping import creation
from imgrove.grouping.folder_hints import follow_folders
from imgrove.grouping.grouping import Grouping, state_within
from imgrove.grouping.sharing.backups import Imported, import_backup
from imgrove.grouping.timeline import journal_faults
from imgrove.images.decoder import thumbnail
from imgrove.ingest import erasure, upkeep
from imgrove.ingest.indexer import Unreadable, UpdateReport, unreadable_files
from imgrove.search.copies.duplicates import duplicate_groups
from imgrove.search.examples import Hit, examples_in, identify, outlines_of
from imgrove.search.nearest import Query, nearest
from imgrove.search.scope import Scope
from imgrove.search.session import Search
from imgrove.store import access
from imgrove.store.backup import read_backup
from imgrove.store.contents import Contents
from imgrove.store.places import holds_library

if TYPE_CHECKING:  # these need pandas, which is slow to import
    import pandas as pd

    from imgrove.exchange.attachments import AddedTable
    from imgrove.exchange.labels import Labels
    from imgrove.exchange.rows import JoinReport


class Library:
    """The images of one folder, or rows of your own vectors.

    Make one with `open`, `from_vectors` or `load`.

    Attributes:
        store: The folder in which it is kept.
        identity: A random id, which stays the same when the store or the images move.
    """

    def __init__(self, contents: Contents) -> None:
        self._contents, self._store = contents, contents.store
        self.store: Path = contents.store.path
        self.identity: str = contents.store.catalogue.facts()["identity"]

    def __len__(self) -> int:
        return len(self._contents)

    def __repr__(self) -> str:
        return f"<Library of {len(self):,} images in {self.store}>"

    # Opening and indexing

    @classmethod
    def open(cls, folder: PathLike, store: PathLike | None = None) -> Self:
        """The library of an image folder. A new one holds no images until `update` is called.

        Args:
            folder: The folder of images.
            store: Where the library is kept. By default, in your data directory.
        """
        return cls(access.open_folder(folder, store))

    @staticmethod
    def exists(folder: PathLike, store: PathLike | None = None) -> bool:
        """Whether `open`, given this `folder` and `store`, would find a library."""
        return holds_library(access.store_path(folder, store))

    @staticmethod
    def check_not_moved(folder: PathLike, store: PathLike | None = None) -> None:
        """Raise if `folder` is another library's, moved. With a `store`, any folder will do."""
        access.check_not_moved(folder, store)

    @classmethod
    def from_vectors(cls, X: Any, store: PathLike | None = None) -> Self:
        """A library of vectors, compared by Euclidean distance. Ids are row numbers.

        Args:
            X: An (n, d) array of finite numbers of up to 1e15, at any origin and scale.
            store: Where to keep it. Without one the library is temporary, and a float32
                array is used in place, so do not change it.
        """
        return cls(access.open_vectors(X, store))

    @classmethod
    def load(cls, store: PathLike) -> Self:
        """Reopen any library from the folder `store`, in which it is kept."""
        return cls(access.load(store))

    @classmethod
    def recover(
        cls, folder: PathLike | None, source: PathLike, store: PathLike | None = None
    ) -> tuple[Self, list[Imported]]:
        """Start a damaged store again from a backup. Returns the library, and what was restored.

        Args:
            folder: The folder of images, which is indexed again. None takes the one it had.
            source: The backup.
            store: The damaged store, if it is not the folder's usual one.
        """
        library = cls(access.renew(folder, source, store))
        return library, library.restore(source)

    def update(
        self,
        features: Sequence[str] | None = None,
        *,
        progress: Progress | bool = True,
        executor: Executor | None = None,
        first: int = 0,
        allow_empty: bool = False,
    ) -> UpdateReport:
        """Index what is new or changed.

        Args:
            features: Feature spaces to add. A new library gets dinov2-small if this is None.
            progress: True for a bar on stderr, False for none, or a function of (done, total).
            executor: Reads and describes the files, in place of this process's threads.
            first: Read the files in random order, and let so many be used before the rest.
            allow_empty: Go on though the folder has lost all its images, as it seems to when
                its drive is not mounted.
        """
        report = upkeep.update(
            self._contents,
            features,
            progress=progress,
            executor=executor,
            first=first,
            allow_empty=allow_empty,
        )
        follow_folders(self._contents)
        return report

    def relocate(self, folder: PathLike) -> None:
        """Point the library at `folder`, its images' new place. Nothing is described again."""
        upkeep.relocate(self._contents, absolute(folder))

    def offline(self) -> Ints:
        """The ids of the images whose files the last update did not find."""
        forgotten = self._store.catalogue.forgotten_images()
        return np.setdiff1d(self._contents.absent, forgotten).astype(int)

    def forget(self, ids: Iterable[int] | None = None) -> int:
        """Erase the offline images with these `ids`, or all, for good. Returns how many."""
        images = None if ids is None else checks.image_ids(ids, len(self))
        return erasure.forget(self._store, images)

    def verify(self) -> list[str]:
        """Check the whole store, and return what is wrong. Damaged caches are dropped."""
        database = [f"library.sqlite: {fault}" for fault in self._store.faults()]
        return database + journal_faults(self._store.journal) + upkeep.cache_faults(self._store)

    def stamp(self, name: str = "default") -> tuple[str | None, str]:
        """A cheap way to notice what other processes have done.

        Returns the identity of the grouping called `name`, or None, and a text that changes
        whenever that grouping or the library does.
        """
        journal = self._store.journal
        found = journal.find(name)
        _, latest_round = journal.latest(found.uid) if found else (0, "")
        revision = self._store.catalogue.revision()
        return found.uid if found else None, f"{latest_round} {revision} {len(journal.names())}"

    def steady(self) -> AbstractContextManager[None]:
        """For a `with` block whose calls must see the same images, while an update goes on."""
        return self._contents.holding()

    # Its images

    @property
    def folder(self) -> Path | None:
        """The folder of images, or None in a library of vectors."""
        return self._contents.folder

    @property
    def ids(self) -> Ints:
        """(n,) one id for each distinct content. New images are appended."""
        return np.arange(len(self))

    @property
    def features(self) -> list[str]:
        """The names of its feature spaces. The first is the default."""
        return list(self._store.catalogue.recipes())

    def paths(self, id: int) -> list[Path]:
        """Every file that had the content of the image `id` at the last update."""
        files, folder = self._store.catalogue.files_of(self._image(id)), self.folder
        return [*dict.fromkeys(folder / file.path for file in files)] if folder else []

    def id_of(self, path: PathLike) -> int:
        """The image that has the content of the file at `path`."""
        if (image := identify(self._contents, path)) is None:
            raise InputError(f"{path} is not in the library.")
        return image

    def table(self, where: Any = None) -> "pd.DataFrame":
        """A row for each file or page that passes the filter `where`, with its id and metadata."""
        from imgrove.exchange.metadata.columns import files_table
        from imgrove.exchange.metadata.filters import filtered

        return filtered(files_table(self._contents), where)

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
        """A small JPEG of the image `id`, or None in a library of vectors."""
        # The id is checked only if need be, since that would wait for a round to end.
        image = checks.image_id(id, np.iinfo(np.int64).max)
        return self._contents.thumbnail(image) or self._contents.thumbnail(self._image(image))

    def picture(self, id: int, side: int = 1024) -> bytes:
        """A JPEG of the upright image `id`, from its file, at most `side` pixels each way."""
        image, side = self._image(id), checks.whole_number(side, "side", 1)
        return thumbnail(self._contents.picture(image, side), side)

    def outlines(self, id: int, using: str | None = None) -> dict[str, Lines]:
        """An image's regions, parts or strokes, by name, as lines in fractions of the picture.

        Args:
            id: The image.
            using: One feature space. By default, all that have any.
        """
        spaces = [self._contents.space_name(using)] if using else self.features
        return outlines_of(self._contents, self._image(id), spaces)

    def vectors(self, using: str | None = None) -> Floats:
        """(n, d), read-only, in the order of `ids`: of the feature space `using`, or the first."""
        return self._contents.vectors(self._contents.space_name(using))

    # Searching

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
        where: Any = None,
    ) -> list[Hit]:
        """The images most like one example, best first.

        Args:
            query: An id, which is left out of the hits; a file; or a vector.
            k: How many. None sets no limit but `radius`.
            using: The feature space. By default the grouping's, or the library's first.
            region: A box (x, y, width, height) on the query, in fractions of it. The space
                parts finds its content anywhere in an image, and is then the default if there.
            radius: Only images within this distance.
            measure: Another dissimilarity, such as "manhattan".
            grouping: A grouping or its name, which lends its clusters and what it has learned.
            inside: Only this cluster of the grouping.
            outside: All but this cluster of the grouping.
            collapse: Only one of each set of copies.
            learned: False keeps plain distances, though a grouping is given.
            where: Only images that pass this filter.
        """
        state = state_within(self._contents, grouping)
        scope = Scope(
            self._contents,
            state,
            inside=inside,
            outside=outside,
            collapse=collapse,
            learned=learned,
            where=where,
        )
        box = None if region is None else checks.box(region)
        if not using and box and PART_SPACE in self.features:
            using = PART_SPACE
        hits = nearest(scope, Query(query, scope.space_name(using), box), k, radius, measure)
        return shown_hits(hits, self._contents.thumbnail)

    def search(
        self,
        like: Any = None,
        text: str | None = None,
        method: str = DEFAULT_SEARCH,
        seed: int = 0,
        using: str | Sequence[str] | None = None,
        grouping: Grouping | str | None = None,
        where: Any = None,
        *,
        inside: int | None = None,
        outside: int | None = None,
        collapse: bool = False,
        learned: bool = True,
        **options: Any,
    ) -> Search:
        """Start a search that learns from marks, from examples, words or both.

        Args:
            like: An id, a file or a vector, or a list of them.
            text: Words, which need the feature space siglip2.
            method: "adaptive", "explore", "compete" or "rocchio".
            seed: Fixes the random choices.
            using: One feature space or several. By default the grouping's, or the first.
            grouping: A grouping or its name, which lends its clusters and what it has learned.
            where: Only images that pass this filter.
            inside: Only this cluster of the grouping.
            outside: All but this cluster of the grouping.
            collapse: Only one of each set of copies.
            learned: False keeps plain distances, though a grouping is given.
            options: The method's own, such as `temperature` and `cooling` for "explore".
        """
        state = state_within(self._contents, grouping)
        scope = Scope(
            self._contents,
            state,
            inside=inside,
            outside=outside,
            collapse=collapse,
            learned=learned,
            where=where,
        )
        names: Sequence[str | None] = [using] if isinstance(using, str) else using or [None]
        spaces = list(dict.fromkeys(map(scope.space_name, names)))
        return Search(scope, examples_in(like), text, spaces, method, seed, options)

    def duplicates(self) -> list[list[int]]:
        """Groups of exact and near copies, the one to keep first. Nothing is deleted.

        Exact copies share an id, so a group of one is an image with several files.
        """
        return [[copy.image for copy in group] for group in duplicate_groups(self._contents)]

    def duplicate_files(self) -> list[list[Path]]:
        """The same groups as files. All but the first of each can go, and nothing is lost.

        Unlike `paths`, it has no link to a file that is listed, and no RAW beside its JPEG.
        """
        groups = duplicate_groups(self._contents) if self.folder else []
        return [[path for copy in group for path in copy.paths] for group in groups]

    def leaks(self, column: str = "split") -> "pd.DataFrame":
        """The files of each `group` of copies that has several values in this `column`."""
        from imgrove.search.copies.leaks import leaks_of

        return leaks_of(self._contents, column)

    # Groupings

    def cluster(
        self,
        k: int | None = None,
        method: str = DEFAULT_METHOD,
        name: str = "default",
        using: str | None = None,
        seed: int = 0,
        where: Any = None,
        hints: Any = None,
        *,
        trust: bool = False,
        classes: Sequence[str] | None = None,
        **options: Any,
    ) -> Grouping:
        """Sort the images into a new grouping.

        Args:
            k: How many clusters. By default, as many as show.
            method: "adaptive", "constrained", "hmrf", "rocchio" or "cluster-level".
            name: The grouping's. It replaces only one without corrections or imported labels.
            using: The feature space. By default the library's first.
            seed: Fixes the random choices.
            where: Only images that pass this filter, now and as they arrive.
            hints: Labels to start from, with a cluster for each: {id: name}, "folders", a
                column, a table, a folder, or what `read_labels` gave.
            trust: Take the hints to be right.
            classes: Names to start from, with a cluster for each. They need the space siglip2.
            options: The method's own: `weight` and `strategy` for "constrained" and "hmrf".
        """
        creation.create(
            self._contents,
            name,
            k=k,
            method=method,
            using=using,
            seed=seed,
            where=where,
            hints=hints,
            trust=trust,
            classes=classes,
            options=options,
        )
        return self.grouping(name)

    def check_cluster(
        self,
        k: int | None,
        method: str,
        name: str,
        seed: int = 0,
        *,
        hints: Any = None,
        **options: Any,
    ) -> None:
        """Raise now what `cluster` would raise, rather than after indexing.

        `k`, `method`, `name`, `seed`, `hints` and `options` are those that you will give it.
        """
        creation.check_request(
            self._contents, name, k=k, method=method, seed=seed, hints=hints, options=options
        )

    def grouping(self, name: str = "default") -> Grouping:
        """Reopen the grouping called `name`, with all its corrections."""
        return Grouping(self._contents, name)

    def groupings(self) -> list[str]:
        """The names of its groupings."""
        return self._store.journal.names()

    def serve(
        self,
        name: str = "default",
        *,
        port: int = 0,
        browser: bool = False,
        hosts: Sequence[str] = (),
    ) -> str:
        """Serve the page from this process, in the background, and return its address at once.

        Args:
            name: The grouping to show.
            port: By default, any that is free.
            browser: Open the page too.
            hosts: A proxy's host names, to answer to as well.
        """
        from imgrove.web.server import start

        return start(self, name, port, browser, hosts)

    # In and out

    def export(
        self,
        ids: Iterable[int] | None,
        destination: PathLike,
        format: str | None = None,
        *,
        where: Any = None,
        using: str | None = None,
        link: str = "copy",
        originals: bool = False,
    ) -> int:
        """Write chosen images as a table, as vectors or into one folder. Returns how many files.

        Args:
            ids: The images, in this order, or None for all.
            destination: A path that does not exist yet, or an empty folder.
            format: "csv", "tsv", "xlsx", "parquet", "vectors" or "folders". By default it
                follows the destination's ending.
            where: Only files that pass this filter.
            using: For vectors, the feature space.
            link: For a folder: "copy", "hard" or "symbolic".
            originals: For a folder, convert nothing that loaders cannot read.
        """
        from imgrove.exchange.export import ExportOptions, export_images

        options = ExportOptions(format=format, using=using, link=link, originals=originals)
        return export_images(self._contents, self.table(where), ids, absolute(destination), options)

    def read_labels(self, source: Any, column: str | None = None) -> "Labels":
        """Read labels, to give to `cluster` as its hints.

        Args:
            source: {id: name}, "folders", a column of the files, a table, or a folder.
            column: The table's column that holds them, if that is not plain.
        """
        from imgrove.exchange.labels import read_labels

        return read_labels(self._contents, source, column)

    def add_table(
        self,
        source: Any,
        on: str | None = None,
        key: str | None = None,
        *,
        name: str | None = None,
        replace: bool = False,
    ) -> "JoinReport":
        """Add columns. A later table overrules an earlier one, and rows follow files that move.

        Args:
            source: A table's file, a data frame, or a dictionary of lists.
            on: The files' column to join on. By default their path.
            key: The table's own column to join by, if it has another name.
            name: What to call the table. By default, as its file is.
            replace: Take the place of the tables of that name.
        """
        from imgrove.exchange.attachments import add_table

        return add_table(self._contents, source, on, key, name, replace)

    def tables(self) -> "list[AddedTable]":
        """The tables that were added, the earliest first."""
        from imgrove.exchange.attachments import list_tables

        return list_tables(self._contents)

    def remove_table(self, name: str) -> None:
        """Remove an added table, by its `name` or its id. A backup that holds it is kept."""
        from imgrove.exchange.attachments import remove_table

        remove_table(self._contents, name)

    def add_vectors(self, name: str, source: Any, paths: Any = None) -> "JoinReport":
        """Add a feature space from vectors of your own.

        Args:
            name: The feature space's, in one word.
            source: An array, a .npy file, or a Parquet file with a column of lists.
            paths: Each row's file, as a list or a table. By default those in the Parquet file,
                or in a CSV beside the .npy.
        """
        from imgrove.exchange.vectors import add_vectors, read_vectors

        models.check_new_space(self._contents, name)
        vectors, columns = read_vectors(source, paths)
        self.update([], progress=not len(self))
        return add_vectors(self._contents, name, vectors, columns)

    def add_model(
        self,
        name: str,
        model: PathLike,
        *,
        side: int | None = None,
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
    ) -> None:
        """Add a feature space from an image model, which `update` then runs.

        Args:
            name: The feature space's, in one word.
            model: One ONNX file, that takes one image.
            side: The size of its input, if it has no fixed one. By default 224.
            mean: Taken from pixels of 0 to 1: one number or three. By default ImageNet's.
            std: What they are then divided by, likewise.
        """
        models.add_model(self._contents, name, absolute(model), side, mean, std)

    def backup(self, destination: PathLike) -> None:
        """Write every grouping and table to `destination`, one new and portable file."""
        self._store.back_up(absolute(destination))

    def restore(self, source: PathLike) -> list[Imported]:
        """Take in the backup `source`, yours or a colleague's. Says what became of each grouping.

        Groupings that both have worked on are merged. The store's own before-import.imgrove
        takes back the import that followed it.
        """
        backup = read_backup(absolute(source))
        if self.folder:
            for space in dict.fromkeys(saved.settings.using for saved in backup.groupings):
                if space in SPACES and space not in self.features:
                    with suppress(ModelUnavailableError):  # only its groupings are skipped
                        self.update([space])
            if not len(self):
                self.update([])
        return import_backup(self._contents, backup)

    def _image(self, id: int) -> int:
        return checks.image_id(id, len(self))
