"""The tables that a person adds to a library: adding, listing, replacing and removing them."""

import hashlib
import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from imgrove.base import checks
from imgrove.base.errors import InputError
from imgrove.exchange.cells import typed
from imgrove.exchange.metadata.columns import (
    GROUPING_COLUMNS,
    OWN,
    column_in,
    column_name,
    files_table,
    with_added,
)
from imgrove.exchange.metadata.filters import matching_files
from imgrove.exchange.metadata.keys import (
    PATH_HEADERS,
    keyed,
    plain_key,
    plain_path,
    resolved_paths,
    row_paths,
    valid_unicode,
)
from imgrove.exchange.metadata.ties import bound
from imgrove.exchange.rows import JoinReport
from imgrove.exchange.table_reader import Columns, read_table
from imgrove.store.contents import Contents
from imgrove.store.tables import StoredTable

RESERVED = {*OWN, *GROUPING_COLUMNS, "present"} - {"split"}
ID_LENGTH = 8


class AddedTable(NamedTuple):
    """A table that gives the files more `columns`, joined `on` one of theirs."""

    id: str
    name: str  # its file's, unless it was given another; several may share one
    on: str
    columns: list[str]
    rows: int
    added: str  # ISO time


def list_tables(contents: Contents) -> list[AddedTable]:
    return [
        AddedTable(
            id=table.name[:ID_LENGTH],
            name=table.title,
            on=table.key,
            columns=[title for title in table.columns if title != table.key],
            rows=len(table.columns[table.key]),
            added=datetime.fromtimestamp(table.time, UTC).isoformat(timespec="seconds"),
        )
        for table in contents.store.tables.added()
    ]


def add_table(
    contents: Contents,
    source: Any,
    on: str | None,
    key: str | None,
    name: str | None,
    replace: bool,
) -> JoinReport:
    files = files_table(contents)
    on = column_in(files, on or ("path" if contents.folder else "id"))
    if name is None and isinstance(source, str | os.PathLike):
        name = valid_unicode(Path(source).name)[: checks.MAX_NAME_LENGTH]
    title = checks.name(name, "A table's name") if name else ""
    replaced = _called(contents, title) if replace else []
    headers = [column_name(key)] if key else PATH_HEADERS if on == "path" else [on]
    key, columns = read_table(source, headers, has_numbers=True)
    if on == "path":
        known = list(map(plain_path, files["path"]))
        given = row_paths(known, columns, key)
        keys: list[Any] = resolved_paths(known, given)
    else:
        known, given = [plain_key(v) for v in keyed(files, on) if v is not None], columns[key]
        keys = [None if value is None else plain_key(value) for value in given]
    columns = _as_stored({title: cells for title, cells in columns.items() if title != key}, on)
    _check_rows_agree(keys, columns)
    matched = {*keys} & {*known}
    if not matched or not columns:
        can_compare = given and known and columns
        example = f": it has {given[0]!r} where a file has {known[0]!r}" if can_compare else ""
        raise InputError(f"The table adds nothing to any file by its {on}{example}.")
    # An id that matches nothing now would later mean whichever image came next.
    cells = [int(value) if value in matched else None for value in keys] if on == "id" else given
    table = bound(StoredTable("", on, {on: cells} | columns, title=title), files, [])
    content = json.dumps([contents.store.catalogue.facts()["identity"], table])
    table = table._replace(name=hashlib.sha256(content.encode()).hexdigest(), time=time.time())
    _change_tables(contents, [table], replaced)
    unmatched = [cell for cell, value in zip(given, keys, strict=True) if value not in matched]
    return JoinReport(len(given), unmatched, len(files) - sum(value in matched for value in known))


def remove_table(contents: Contents, name: str) -> None:
    if len(tables := _called(contents, name)) > 1:
        ids = ", ".join(table.name[:ID_LENGTH] for table in tables)
        raise InputError(f"Several tables are called {name!r}. Give one of their ids: {ids}.")
    _change_tables(contents, [], tables)


def _called(contents: Contents, name: str) -> list[StoredTable]:
    tables = contents.store.tables.added()
    found = [table for table in tables if name and name in (table.title, table.name[:ID_LENGTH])]
    if not found:
        names = ", ".join(table.title or table.name[:ID_LENGTH] for table in tables) or "none"
        raise InputError(f"The library has no table called {name!r}. It has: {names}.")
    return found


def _as_stored(columns: Columns, on: str) -> Columns:
    """Under names that imgrove does not use itself."""
    stored: Columns = {}
    for title, cells in columns.items():
        name = title
        while name in RESERVED or name == on or (name != title and name in columns):
            name += "_given"
        stored[name] = typed(cells)
    return stored


def _check_rows_agree(keys: list[Any], columns: Columns) -> None:
    first: dict[str, tuple[Any, ...]] = {}
    for value, row in zip(keys, zip(*columns.values(), strict=True), strict=False):
        if value is not None and first.setdefault(value, row) != row:
            raise InputError(f"The table has two different rows for {value!r}.")


def _change_tables(contents: Contents, new: list[StoredTable], old: list[StoredTable]) -> None:
    store, leaving = contents.store, {table.name for table in old}
    staying = [table for table in store.tables.added() if table.name not in leaving]
    _check_filters(contents, staying + new)
    if old:
        store.backups.flush()  # a backup that holds the old ones is then kept
    with store.catalogue.transaction():
        for name in leaving:
            store.tables.remove(name)
        for table in new:
            store.tables.put(table)
        store.catalogue.publish()
    store.backups.notice_change()


def _check_filters(contents: Contents, tables: list[StoredTable]) -> None:
    """A column that goes, or turns to text, could leave a grouping unable to tell its images."""
    files = None
    for name, _, settings in contents.store.journal.groupings():
        if (where := settings.where) is not None:
            files = with_added(contents, tables) if files is None else files
            try:
                matching_files(files, where)
            except InputError as error:
                raise InputError(
                    f"That would break the filter of the grouping {name!r}: {error}"
                ) from error
