"""Brings tables and vectors into a library."""

import hashlib
import json
import os
import re
import time
from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Floats, Ints
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.exchange.reading import Columns, list_columns, read_parquet, read_table, typed
from imgrove.features.protocol import Description, Recipe
from imgrove.files import absolute
from imgrove.metadata.binding import bound
from imgrove.metadata.columns import OWN, column_name, files_table, own_columns, with_added
from imgrove.metadata.filters import matching_files
from imgrove.metadata.joining import PATH_HEADERS, keyed, plain_key, plain_path, resolved_paths
from imgrove.store.tables import StoredTable

RESERVED = {
    *OWN,
    "present",
    "cluster",
    "name",
    "confirmed",
    "confidence",
    "junk",
    "accepted",
    "original",
    "lineage",
    "conflict",
} - {"split"}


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
    own = own_columns(contents).sort_values("present", kind="stable")
    known = list(map(plain_path, own["path"]))
    image_at = dict(zip(zip(known, map(str, own["page"]), strict=True), own["id"], strict=True))
    pages = [plain_key(page or 0) for page in columns.get("page") or [0] * len(columns[key])]
    paged = {path for path, page in image_at if page != "0"}
    paths = resolved_paths(known, columns[key])
    return np.array(
        [
            image_at.get((p or "", n if p in paged else "0"), -1)
            for p, n in zip(paths, pages, strict=True)
        ],
        int,
    )


def row_keys(contents: Contents) -> tuple[str, ...]:
    return PATH_HEADERS if contents.folder else ("id",)


def add_table(contents: Contents, source: Any, on: str | None, key: str | None) -> JoinReport:
    files = files_table(contents)
    on = column_name(on or ("path" if contents.folder else "id"))
    if on not in files:
        raise InputError(f"The files have no column {on!r}, only: {', '.join(files.columns)}.")
    key, columns = read_table(
        source, [column_name(key)] if key else PATH_HEADERS if on == "path" else [on]
    )
    given = columns.pop(key)
    columns = {
        f"{title}_given" if title in RESERVED | {on} else title: typed(cells)
        for title, cells in columns.items()
    }
    if on == "path":
        known = list(map(plain_path, files["path"]))
        keys: list[Any] = resolved_paths(known, given)
    else:
        known = [plain_key(value) for value in keyed(files, on) if value is not None]
        keys = [None if value is None else plain_key(value) for value in given]
    first: dict[str, tuple[Any, ...]] = {}
    for value, row in zip(keys, zip(*columns.values(), strict=True), strict=False):
        if value is not None and first.setdefault(value, row) != row:
            raise InputError(f"The table has two different rows for {value!r}.")
    matched = {*keys} & {*known}
    if not matched or not columns:
        example = (
            f": it has {given[0]!r} where a file has {known[0]!r}"
            if given and known and columns
            else ""
        )
        raise InputError(f"The table adds nothing to any file by its {on}{example}.")
    # An id that matches nothing now would later mean whichever image came next.
    cells = [int(own) if own in matched else None for own in keys] if on == "id" else given
    table = bound(StoredTable("", on, {on: cells} | columns), files, [])
    content = json.dumps([contents.store.catalogue.facts()["identity"], table])
    table = table._replace(name=hashlib.sha256(content.encode()).hexdigest(), time=time.time())
    _check_filters(contents, table)
    contents.store.tables.put(table)
    contents.store.catalogue.publish()
    contents.store.backups.notice_change()
    unmatched = [value for value, own in zip(given, keys, strict=True) if own not in matched]
    return JoinReport(len(given), unmatched, len(files) - sum(value in matched for value in known))


def _check_filters(contents: Contents, table: StoredTable) -> None:
    """Text in a column of numbers could leave a grouping unable to tell which images it has."""
    journal, files = contents.store.journal, None
    for name in journal.names():
        if (found := journal.find(name)) and (where := found[1].get("where")) is not None:
            if files is None:
                files = with_added(contents, [*contents.store.tables.added(), table])
            try:
                matching_files(files, where)
            except InputError as error:
                raise InputError(
                    f"The table would break the filter of the grouping {name!r}: {error}"
                ) from error


def read_vectors(source: Any, paths: Any) -> tuple[Floats, Columns]:
    """The vectors, and a table with the `path` of each and perhaps its `page`."""
    if isinstance(source, str | os.PathLike) and absolute(source).suffix.lower() != ".npy":
        table = read_parquet(absolute(source))
        lists = list_columns(table)
        if len(lists) != 1:
            raise InputError(
                f"{source} needs one column of lists of numbers, and has {len(lists)}."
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
    if len(vectors := checks.vectors(source)) != len(columns[key]):
        raise InputError(f"There are {len(vectors):,} vectors, but {len(columns[key]):,} paths.")
    return vectors, columns | {"path": columns[key]}


def add_vectors(contents: Contents, name: str, vectors: Floats, columns: Columns) -> JoinReport:
    store, recipe = contents.store, Recipe(vectors.shape[1], {}, {"imported": 1})
    if store.catalogue.recipes().get(name, recipe) != recipe:
        raise InputError(f"The library has another feature space called {name!r}. Choose a name.")
    images = images_of_rows(contents, "path", columns)
    if images.max() < 0:
        raise InputError(
            f"None of the paths, such as {columns['path'][0]!r}, is in {contents.folder}."
        )
    with store.indexing():
        cache = store.space(name, recipe)
        for rows in np.array_split(np.flatnonzero(images >= 0), len(images) // 65536 + 1):
            cache.write({int(images[row]): Description(vectors[row], {}) for row in rows})
        cache.forget_derived()
        store.catalogue.set_recipe(name, recipe)
        store.catalogue.publish()
    without = int(np.count_nonzero(~cache.done(len(contents))[files_table(contents)["id"]]))
    return JoinReport(
        len(images), [columns["path"][row] for row in np.flatnonzero(images < 0)], without
    )
