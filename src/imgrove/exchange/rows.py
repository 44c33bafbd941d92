"""Finds the images that a table's rows are about."""

import re
from typing import Any, NamedTuple

import numpy as np

from imgrove.base.arrays import Ints
from imgrove.exchange.metadata.columns import own_columns
from imgrove.exchange.metadata.keys import (
    PATH_HEADERS,
    plain_key,
    plain_path,
    resolved_paths,
    row_paths,
)
from imgrove.exchange.table_reader import Columns
from imgrove.store.contents import Contents


class JoinReport(NamedTuple):
    """How the rows of a table, or of vectors, met the files."""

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
    return np.array([image for _, image in places_of_rows(contents, key, columns)], int)


def row_keys(contents: Contents) -> tuple[str, ...]:
    return PATH_HEADERS if contents.folder else ("id",)


def places_of_rows(contents: Contents, key: str, columns: Columns) -> list[tuple[str, int]]:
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
