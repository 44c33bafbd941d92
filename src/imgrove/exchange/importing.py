"""Brings vectors into a library, and finds the images that a table's rows are about."""

import os
import re
from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.exchange.reading import Columns, read_parquet, read_table, vector_columns
from imgrove.features.protocol import Description, Recipe
from imgrove.files import absolute
from imgrove.metadata.columns import files_table, own_columns
from imgrove.metadata.joining import PATH_HEADERS, plain_key, plain_path, resolved_paths, row_paths
from imgrove.units import Units


class JoinReport(NamedTuple):
    rows: int
    unmatched: list[Any]  # the keys of rows that match no file
    files_without: int  # files that no row matches


def images_of_rows(contents: Contents, key: str, columns: Columns) -> Ints:
    """Each row's image, by its path and any page, or in a library of vectors by its id; or -1."""
    if not contents.folder:
        ids = np.array(
            [int(v) if re.fullmatch(r"\d{1,15}", plain_key(v)) else -1 for v in columns[key]], int
        )
        return np.where(ids < len(contents), ids, -1)
    return np.array([image for _, image in _places_of_rows(contents, key, columns)], int)


def row_keys(contents: Contents) -> tuple[str, ...]:
    return PATH_HEADERS if contents.folder else ("id",)


def read_vectors(source: Any, paths: Any) -> tuple[Floats, Columns]:
    """The vectors, and a table with the `path` of each and perhaps its `page`."""
    if isinstance(source, str | os.PathLike) and absolute(source).suffix.lower() != ".npy":
        table = read_parquet(absolute(source))
        lists = vector_columns(table)
        if len(lists) != 1:
            raise InputError(
                f"{source} needs one column of equally long lists of numbers, and has {len(lists)}."
            )
        paths = paths if paths is not None else table.drop_columns(lists).to_pandas()
        source = table[lists[0]].to_numpy().tolist()
    elif isinstance(source, str | os.PathLike):
        paths = paths if paths is not None else absolute(source).with_suffix(".csv")
        try:
            source = np.load(absolute(source), mmap_mode="r")
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"Cannot read {source}: {error}") from error
    if paths is None:
        raise InputError("Vectors need `paths`, to tell which image each belongs to.")
    if not isinstance(paths, str | os.PathLike) and not hasattr(paths, "keys"):
        key, columns = "path", {"path": list(map(os.fspath, paths))}
    else:
        key, columns = read_table(paths, PATH_HEADERS)
    if len(vectors := checks.matrix(source)) != len(columns[key]):
        raise InputError(f"There are {len(vectors):,} vectors, but {len(columns[key]):,} paths.")
    return vectors, columns | {"path": columns[key]}


def add_vectors(contents: Contents, name: str, vectors: Floats, columns: Columns) -> JoinReport:
    """Vectors that come later keep the units of the first."""
    store, paths = contents.store, columns["path"]
    fresh = Recipe(vectors.shape[1], {}, {"imported": 1} | Units.of(vectors).settings())
    recipe = store.catalogue.recipes().get(name, fresh)
    if not recipe.imported or recipe.width != fresh.width:
        raise InputError(f"The library has another feature space called {name!r}. Choose a name.")
    places = _places_of_rows(contents, "path", columns)
    row_of: dict[tuple[str, int], int] = {}
    for row, place in enumerate(places):
        earlier = row_of.setdefault(place, row)
        if earlier != row and place[1] >= 0 and (vectors[earlier] != vectors[row]).any():
            raise InputError(
                f"Rows {earlier + 1:,} and {row + 1:,} give different vectors to {paths[row]!r}."
            )
    # Identical files share an image, which takes the first of their rows.
    rows = {image: row for (_, image), row in reversed(row_of.items()) if image >= 0}
    if not rows:
        raise InputError(f"None of the paths, such as {paths[0]!r}, is in {contents.folder}.")
    units = Units.from_settings(recipe.settings)
    with store.indexing():
        cache = store.space(name, recipe)
        for images in np.array_split(sorted(rows), len(rows) // 65536 + 1):
            values = units.applied(vectors[[rows[image] for image in images]])
            cache.write({int(i): Description(v, {}) for i, v in zip(images, values, strict=True)})
        cache.forget_derived()
        store.catalogue.set_recipe(name, recipe)
        store.catalogue.publish()
    without = int(np.count_nonzero(~cache.done(len(contents))[files_table(contents)["id"]]))
    unmatched = [path for path, (_, image) in zip(paths, places, strict=True) if image < 0]
    return JoinReport(len(paths), unmatched, without)


def _places_of_rows(contents: Contents, key: str, columns: Columns) -> list[tuple[str, int]]:
    """Each row's path as the library has it, and its image or -1."""
    files = own_columns(contents).sort_values("present", kind="stable")
    known = list(map(plain_path, files["path"]))
    image_at = dict(zip(zip(known, map(str, files["page"]), strict=True), files["id"], strict=True))
    paged = {path for path, page in image_at if page != "0"}
    pages = [plain_key(page or 0) for page in columns.get("page") or [0] * len(columns[key])]
    paths = [path or "" for path in resolved_paths(known, row_paths(known, columns, key))]
    return [
        (path, image_at.get((path, page if path in paged else "0"), -1))
        for path, page in zip(paths, pages, strict=True)
    ]
