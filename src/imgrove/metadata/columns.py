"""A library's files as a data frame: what indexing found, and what the person's tables add."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.metadata.binding import bound, rows_for
from imgrove.metadata.joining import plain_key
from imgrove.store.tables import StoredTable

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "dev"), "validation"
)
TIMES = ("captured", "modified")
OWN = (
    *("id", "path", "page", "folder", "file", "stem", "extension", "split"),
    *("size", "width", "height", "captured", "modified", "batch"),
)


def files_table(contents: Contents) -> pd.DataFrame:
    """A row for each file that is there, or each page of it. Shared, so never change it."""
    return contents.kept("table", lambda: with_added(contents, contents.store.tables.added()))


def bind_tables(contents: Contents) -> None:
    """Note which images the rows have met, before their files move again."""
    files, store = _present_files(contents), contents.store
    with store.catalogue.transaction():
        for table in store.tables.added():
            if len((now := bound(table, files, store.catalogue.edits())).bound) > len(table.bound):
                store.tables.put(now)


def own_columns(contents: Contents) -> pd.DataFrame:
    """With the paths that images had earlier, and a column `present` to tell those."""
    if not contents.folder:
        return pd.DataFrame({"id": np.arange(len(contents)), "present": True})
    names = [
        "path",
        "page",
        "id",
        "present",
        "size",
        "modified",
        "width",
        "height",
        "captured",
        "batch",
    ]
    rows = contents.store.catalogue.described_files()
    table = pd.DataFrame.from_records(rows, columns=names).astype({"id": int, "present": bool})
    paths = [os.fsdecode(row[0]) for row in rows]
    folders, files = [p.rpartition("/")[0] for p in paths], [p.rpartition("/")[2] for p in paths]
    splits = {folder: _split_of(folder) for folder in set(folders)}
    texts: dict[str, list[Any]] = {
        "path": paths,
        "folder": folders,
        "file": files,
        "stem": [file.rpartition(".")[0] for file in files],
        "extension": [file.rpartition(".")[2].lower() for file in files],
        "split": [splits[folder] for folder in folders],
    }
    table = table.assign(
        **{name: as_column(values) for name, values in texts.items()},
        captured=pd.to_datetime(table["captured"], errors="coerce", format="ISO8601"),
        modified=pd.to_datetime(table["modified"].astype("int64"), unit="ns"),
    )
    return table.loc[table["id"] < len(contents), [*OWN, "present"]].reset_index(drop=True)


def _present_files(contents: Contents) -> pd.DataFrame:
    table = own_columns(contents)
    return table[table.pop("present")].reset_index(drop=True)


def with_added(contents: Contents, tables: list[StoredTable]) -> pd.DataFrame:
    """The present files. A column that holds text in any table is text throughout."""
    table, edits = _present_files(contents), contents.store.catalogue.edits()
    texts = {"split"} | {
        name
        for added in tables
        for name, values in added.columns.items()
        if name != added.key and any(isinstance(value, str) for value in values)
    }
    for added in tables:
        rows = np.array(rows_for(added, table, edits), int)
        for name, values in added.columns.items():
            if name != added.key:
                column = (
                    table[name].to_numpy(object, copy=True)
                    if name in table
                    else np.full(len(table), None)
                )
                if name in texts:
                    values = [v if isinstance(v, str | None) else plain_key(v) for v in values]
                column[rows >= 0] = np.array(values, object)[rows[rows >= 0]]
                table[name] = as_column([None if pd.isna(v) else v for v in column])
    return table


def as_column(values: list[Any]) -> pd.Series:
    """Text stays Python's own, since a file's name need not be valid Unicode."""
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("integer", "floating", "mixed-integer-float"):
        return pd.Series(values, dtype="Int64" if kind == "integer" and None in values else None)
    return pd.Series(values, dtype=object)


def to_stored(table: pd.DataFrame) -> dict[str, list[Any]]:
    """As JSON can hold it. Times become ISO text."""

    def plain(value: Any) -> Any:
        if value is None or value is pd.NA or value is pd.NaT or value != value:
            return None
        return (
            value
            if isinstance(value, bool | int | float | str)
            else getattr(value, "isoformat", value.__str__)()
        )

    return {str(name): list(map(plain, table[name].tolist())) for name in table.columns}


def from_stored(columns: dict[str, list[Any]]) -> pd.DataFrame:
    table = pd.DataFrame({name: as_column(values) for name, values in columns.items()})
    times = {name: pd.to_datetime(table[name], format="ISO8601") for name in TIMES if name in table}
    return table.assign(**times)


def column_name(header: Any) -> str:
    """As a filter spells it: in lower case, with _ between words."""
    return re.sub(r"\W+", "_", str(header).strip().casefold()).strip("_")


def _split_of(folder: str) -> str | None:
    return next((SPLITS[part] for part in folder.lower().split("/") if part in SPLITS), None)


def rows_of(table: pd.DataFrame, images: list[int]) -> pd.DataFrame:
    """Those of these images, in their order."""
    order = table["id"].map({image: place for place, image in enumerate(images)})
    return table.loc[order.dropna().sort_values(kind="stable").index]


def sorted_images(contents: Contents, column: str) -> Any:
    """Every image that has a file, by that column. Those without a value come last."""
    if column not in (table := files_table(contents)):
        raise InputError(f"There is no column {column!r}, only: {', '.join(table.columns)}.")
    ranks = pd.factorize(table[column].to_numpy(object), sort=True)[0]
    return pd.unique(table["id"].to_numpy()[np.argsort(ranks % (len(table) + 1), kind="stable")])
