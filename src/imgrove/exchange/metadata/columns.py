"""A library's files as a data frame: what indexing found, and what the person's tables add."""

import json
import os
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from imgrove.base.errors import InputError
from imgrove.exchange.metadata.keys import NUMBER, plain_key
from imgrove.exchange.metadata.splits import roles_of
from imgrove.exchange.metadata.ties import bound, rows_for
from imgrove.store.contents import Contents
from imgrove.store.tables import StoredTable

TIMES = ("captured", "modified")
OWN = (
    *("id", "path", "page", "folder", "file", "stem", "extension", "split"),
    *("size", "width", "height", "captured", "modified", "batch"),
)
GROUPING_COLUMNS = (
    *("cluster", "name", "confirmed", "confidence", "junk"),
    *("accepted", "original", "conflict", "lineage"),
)
SYMBOLS = {"%": "percent", "#": "number", "‰": "permille", "°": "degrees", "$": "dollars"}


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
    roles = roles_of(set(folders))
    texts: dict[str, list[Any]] = {
        "path": paths,
        "folder": folders,
        "file": files,
        "stem": [file.rpartition(".")[0] for file in files],
        "extension": [file.rpartition(".")[2].lower() for file in files],
        "split": [roles[folder].split for folder in folders],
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
    columns = {name: table[name] for name in table}
    for added in tables:
        keys = pd.DataFrame({name: columns[name] for name in ("id", added.key) if name in columns})
        rows = np.array(rows_for(added, keys, edits), int)
        for name, values in added.columns.items():
            if name == added.key:
                continue
            cells = columns[name].to_numpy(object, copy=True) if name in columns else None
            cells = np.full(len(table), None) if cells is None else cells
            if name in texts:
                values = [None if value is None else plain_key(value) for value in values]
            cells[rows >= 0] = np.array(values, object)[rows[rows >= 0]]
            cells[pd.isna(cells)] = None
            columns[name] = as_column(cells.tolist())
    return pd.DataFrame(columns)


def as_column(values: list[Any]) -> pd.Series:
    """Text stays Python's own, since a file's name need not be valid Unicode."""
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("integer", "floating", "mixed-integer-float"):
        return pd.Series(values, dtype="Int64" if kind == "integer" and None in values else None)
    return pd.Series(values, dtype=object)


def as_numbers(column: pd.Series) -> pd.Series:
    """Text such as 1.5 and 2.50 is kept as it was written, but counts as numbers where it must."""
    if column.dtype.kind != "O":
        return column
    cells = (cell for cell in column if not pd.isna(cell))
    is_numeric = all(isinstance(cell, str) and NUMBER.fullmatch(cell) for cell in cells)
    return column.astype(float) if is_numeric else column


def to_stored(table: pd.DataFrame) -> dict[str, list[Any]]:
    """As JSON can hold it. Times become ISO text, and lists and records JSON."""

    def plain(value: Any) -> Any:
        if isinstance(value, list | tuple | dict | np.ndarray):
            return json.dumps(value, ensure_ascii=False, default=_as_json)
        if value is None or value is pd.NA or value is pd.NaT or value != value:
            return None
        return (
            value
            if isinstance(value, bool | int | float | str)
            else getattr(value, "isoformat", value.__str__)()
        )

    return {str(name): list(map(plain, table[name].tolist())) for name in table.columns}


def _as_json(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def from_stored(columns: dict[str, list[Any]]) -> pd.DataFrame:
    table = pd.DataFrame({name: as_column(values) for name, values in columns.items()})
    times = {name: pd.to_datetime(table[name], format="ISO8601") for name in TIMES if name in table}
    return table.assign(**times)


def column_name(header: Any, *, spelt: bool = False) -> str:
    """As a filter spells it: in lower case, with _ between words.

    Symbols are left out, unless they are all that there is, or are to be `spelt`.
    """

    def kept(character: str) -> str:
        if character.isalnum() or character == "_" or unicodedata.category(character)[0] == "M":
            return character
        is_spelt = spelt and not character.isspace() and character not in "()[]"
        return f" {SYMBOLS.get(character) or unicodedata.name(character, '')} " if is_spelt else " "

    text = unicodedata.normalize("NFC", str(header).casefold())
    name = re.sub(" +", "_", "".join(map(kept, text)).lower().replace("-", " ")).strip("_")
    return name if name or spelt else column_name(header, spelt=True)


def column_in(table: pd.DataFrame, name: Any, advice: str = "") -> str:
    """The table's own name for a column, which may be given as its header was."""
    for spelling in (str(name).casefold(), column_name(name, spelt=True), column_name(name)):
        if spelling in table:
            return spelling
    raise InputError(f"There is no column {name!r}{advice}. The columns: {', '.join(table)}.")


def rows_of(table: pd.DataFrame, images: list[int]) -> pd.DataFrame:
    """Those of these images, in their order."""
    order = table["id"].map({image: place for place, image in enumerate(images)})
    return table.loc[order.dropna().sort_values(kind="stable").index]


def sorted_images(contents: Contents, column: str) -> Any:
    """Every image that has a file, by that column. Those without a value come last."""
    table = files_table(contents)
    values = as_numbers(table[column_in(table, column)])
    ranks = pd.factorize(values.to_numpy(object), sort=True)[0]
    return pd.unique(table["id"].to_numpy()[np.argsort(ranks % (len(table) + 1), kind="stable")])
