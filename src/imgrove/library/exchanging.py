"""Bringing things into a library, and writing them out."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from imgrove import checks
from imgrove.errors import InputError, ModelUnavailableError
from imgrove.features import SPACES
from imgrove.files import PathLike, absolute
from imgrove.grouping.restoring import Imported, import_backup
from imgrove.library.indexed import IndexedImages
from imgrove.store.backup import read_backup

if TYPE_CHECKING:
    from imgrove.exchange.importing import JoinReport

MAX_MODEL_BYTES = 2 << 30


class Exchanging(IndexedImages):
    def add_table(self, source: Any, on: str | None = None, key: str | None = None) -> "JoinReport":
        """Add columns from a CSV, Parquet file or data frame, joined by path.

        Or it joins `on` another column of the files, by its own column `key` or one of that name.
        A later table overrules an earlier one. Rows stay with their images when files move.
        """
        from imgrove.exchange.importing import add_table

        return add_table(self._contents, source, on, key)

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
        mean: Sequence[float] | None = None,
        std: Sequence[float] | None = None,
    ) -> None:
        """Add a feature space from an ONNX image model, which `update` then runs.

        Pixels from 0 to 1 are normalised by `mean` and `std`, ImageNet's by default.
        """
        from imgrove.features.own_model import IMAGENET_MEAN, IMAGENET_STD, OwnModel

        name, path = self._new_space(name), absolute(model)
        if not path.is_file() or path.stat().st_size > MAX_MODEL_BYTES:
            raise InputError(f"{path} is no file of up to {MAX_MODEL_BYTES >> 30} GiB.")
        mean, std = mean or IMAGENET_MEAN, std or IMAGENET_STD
        if {len(mean), len(std)} - {1, 3} or min(std) <= 0:
            raise InputError("mean and std take one number or three, and std is above 0.")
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
        """Take in a backup, yours or a colleague's. Groupings that both worked on are merged."""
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

    def export(
        self,
        images: Iterable[int] | None,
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
        if images is not None:
            if not (ids := checks.image_ids(images, len(self))):
                raise InputError("There are no images to export.")
            table = rows_of(table, ids)
        table = table[sorted(table.columns, key=lambda column: column != "path")]
        options: dict[str, Any] = {"using": using, "link": link, "originals": originals}
        return export_files(self._contents, table, target, format_of(target, format), **options)

    def _new_space(self, name: str) -> str:
        if self.folder is None:
            raise InputError("This library was made from vectors, so it has no files to describe.")
        if name in SPACES or not re.fullmatch(r"\w[\w.-]{0,59}", str(name)):
            raise InputError(f"{name!r} cannot name a feature space: it is taken, or not one word.")
        return name
