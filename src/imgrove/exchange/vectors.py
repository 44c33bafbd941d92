"""Brings vectors into a library, as a feature space."""

import os
from typing import Any

import numpy as np

from imgrove.algorithms.numerics.units import Units
from imgrove.base import checks
from imgrove.base.arrays import Floats
from imgrove.base.errors import InputError
from imgrove.base.files import absolute
from imgrove.exchange.metadata.columns import files_table
from imgrove.exchange.metadata.keys import (
    PATH_HEADERS,
)
from imgrove.exchange.rows import JoinReport, places_of_rows
from imgrove.exchange.table_reader import Columns, read_parquet, read_table, vector_columns
from imgrove.features.protocol import Description, Recipe
from imgrove.store.contents import Contents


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
        key, columns = "path", {"path": _listed_paths(paths)}
    else:
        key, columns = read_table(paths, PATH_HEADERS)
    if len(vectors := checks.matrix(source)) != len(columns[key]):
        raise InputError(f"There are {len(vectors):,} vectors, but {len(columns[key]):,} paths.")
    return vectors, columns | {"path": columns[key]}


def _listed_paths(paths: Any) -> list[str]:
    try:
        return list(map(os.fspath, paths))
    except TypeError as error:
        raise InputError(f"`paths` is a table, or a list of the files' paths: {error}.") from error


def add_vectors(contents: Contents, name: str, vectors: Floats, columns: Columns) -> JoinReport:
    """Vectors that come later keep the units of the first."""
    store, paths = contents.store, columns["path"]
    fresh = Recipe(vectors.shape[1], {}, {"imported": 1} | Units.of(vectors).settings())
    recipe = store.catalogue.recipes().get(name, fresh)
    if not recipe.imported or recipe.width != fresh.width:
        raise InputError(f"The library has another feature space called {name!r}. Choose a name.")
    places = places_of_rows(contents, "path", columns)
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
