"""Bringing things into a library, and writing them out."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

from imgrove import checks
from imgrove.contents import IMPORTED_SPACE
from imgrove.errors import InputError, ModelUnavailableError
from imgrove.features import SPACES
from imgrove.features.protocol import Recipe
from imgrove.files import PathLike, absolute
from imgrove.grouping.restoring import Imported, import_backup
from imgrove.library.indexed import IndexedImages
from imgrove.store.backup import read_backup
from imgrove.store.folder import IMPORTED, Store
from imgrove.store.places import default_store, marked_folder

if TYPE_CHECKING:
    from imgrove.exchange.attachments import AddedTable
    from imgrove.exchange.importing import JoinReport

MAX_MODEL_BYTES = 2 << 30


class Exchanging(IndexedImages):
    def add_table(
        self,
        source: Any,
        on: str | None = None,
        key: str | None = None,
        *,
        name: str | None = None,
        replace: bool = False,
    ) -> "JoinReport":
        """Add columns from a table's file or a data frame, joined by path.

        Or it joins `on` another column of the files, by its own column `key` or one of that name.
        A later table overrules an earlier one. Rows stay with their images when files move.
        With `replace`, it takes the place of the tables of its `name`, by default its file's.
        """
        from imgrove.exchange.attachments import add_table

        return add_table(self._contents, source, on, key, name, replace)

    def tables(self) -> "list[AddedTable]":
        """The tables that were added, the earliest first."""
        from imgrove.exchange.attachments import list_tables

        return list_tables(self._contents)

    def remove_table(self, name: str) -> None:
        """Remove an added table, by its name or its id. A backup that holds it is kept."""
        from imgrove.exchange.attachments import remove_table

        remove_table(self._contents, name)

    def add_vectors(self, name: str, source: Any, paths: Any = None) -> "JoinReport":
        """Add a feature space from an array, .npy or Parquet, with the path of each row's file."""
        from imgrove.exchange.importing import add_vectors, read_vectors

        name, (vectors, columns) = self._new_space(name), read_vectors(source, paths)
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
        """Add a feature space from an ONNX image model, which `update` then runs.

        Pixels from 0 to 1 are normalised by `mean` and `std`, ImageNet's by default.
        """
        from imgrove.features.own_model import IMAGENET_MEAN, IMAGENET_STD, OwnModel

        name, path = self._new_space(name), absolute(model)
        if not path.is_file() or path.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"{path} is no file of up to {MAX_MODEL_BYTES >> 30} GiB.")
        mean = _per_channel(IMAGENET_MEAN if mean is None else mean, "mean")
        std = _per_channel(IMAGENET_STD if std is None else std, "std")
        if min(std) <= 0:
            raise InputError(f"std must be above 0, not {min(std):g}.")
        side = side if side is None else checks.whole_number(side, "side", 1)
        recipe = OwnModel.of(graph := path.read_bytes(), side, mean, std).recipe
        if self._store.catalogue.recipes().get(name, recipe).imported:
            raise InputError(f"The library has imported vectors called {name!r}. Choose a name.")
        with self._store.indexing():
            self._store.save_model(recipe.settings["onnx"], graph)
            self._store.catalogue.set_recipe(name, recipe)
            self._store.catalogue.publish()

    def backup(self, destination: PathLike) -> None:
        """Write every grouping and table as one portable file. Nothing is overwritten."""
        if os.path.lexists(target := absolute(destination)):
            raise InputError(f"{target} already exists, and a backup never overwrites.")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._store.back_up(target)
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}.") from error

    def restore(self, source: PathLike) -> list[Imported]:
        """Take in a backup, yours or a colleague's. Groupings that both worked on are merged.

        The store's own before-import.imgrove takes the import that followed it back.
        """
        backup = read_backup(absolute(source))
        needed = [own.settings["using"] for own in backup.groupings]
        missing = [name for name in needed if name in SPACES and name not in self.features]
        if self.folder:
            for name in dict.fromkeys(missing):
                with suppress(ModelUnavailableError):  # only its groupings are skipped
                    self.update([name])
            if not len(self):
                self.update([])
        return import_backup(self._contents, backup)

    @classmethod
    def recover(
        cls, folder: PathLike | None, source: PathLike, store: PathLike | None = None
    ) -> tuple[Self, list[Imported]]:
        """Start a damaged store again from a backup. Returns the library, and what was restored.

        The damaged database is kept in the store. With a `store`, `folder` may be None.
        """
        backup, root = read_backup(absolute(source)), None if folder is None else absolute(folder)
        if not (path := absolute(store) if store else root and default_store(root)):
            raise InputError("Give the folder of images, or the store.")
        of_vectors = (path / IMPORTED).exists()
        if not (of_vectors or ((root := root or marked_folder(path)) and root.is_dir())):
            raise InputError(f"Give the folder of images of {path}, and mount its drive.")
        renewed = Store.renewed(path)
        # Its own backups go on belonging to it.
        is_own = backup.library and renewed.backups.folder in absolute(source).parents
        facts = {"identity": backup.library} if is_own else {}
        if of_vectors:
            width = renewed.load_imported().shape[1]
            renewed.catalogue.set_recipe(IMPORTED_SPACE, Recipe(width, {}, {}))
        renewed.claim(**facts, **({} if of_vectors else {"folder": str(root)}))
        library = cls(renewed)
        return library, library.restore(source)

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
        """Write these images, or all, as a table, vectors or one folder. Returns how many files."""
        from imgrove.exchange.export import export_files, format_of
        from imgrove.metadata.columns import rows_of

        table, target = self.table(where), absolute(destination)
        if ids is not None:
            if not (images := checks.image_ids(ids, len(self))):
                raise InputError("There are no images to export.")
            table = rows_of(table, images)
        table = table[sorted(table.columns, key=lambda column: column != "path")]
        options: dict[str, Any] = {"using": using, "link": link, "originals": originals}
        return export_files(self._contents, table, target, format_of(target, format), **options)

    def _new_space(self, name: str) -> str:
        if self.folder is None:
            raise InputError("This library was made from vectors, so it has no files to describe.")
        if name in SPACES or not re.fullmatch(r"\w[\w.-]{0,59}", str(name)):
            raise InputError(f"{name!r} cannot name a feature space: it is taken, or not one word.")
        return name


def _per_channel(value: Any, what: str) -> list[float]:
    numbers = list(value) if isinstance(value, Iterable) else [value]
    if len(numbers) not in (1, 3) or not all(isinstance(n, Real) and isfinite(n) for n in numbers):
        raise InputError(f"{what} takes one number or three, not {value!r}.")
    return list(map(float, numbers))
