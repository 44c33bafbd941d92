"""Erases offline images from all that a store holds, its own backups included."""

import os
from collections.abc import Collection, Iterable
from functools import partial
from typing import Any, NamedTuple

from imgrove.base.errors import InputError
from imgrove.exchange.metadata.keys import plain_path
from imgrove.store.backup import DIGEST_BYTES, Backup
from imgrove.store.catalogue import FileRow
from imgrove.store.store import Store
from imgrove.store.tables import FROZEN, StoredTable


class Erasure(NamedTuple):
    digests: dict[bytes, bytes]  # each that is erased, and the random one that stands in for it
    names: dict[str, set[str]]  # for each key of a table, the values that only these images had


def forget(store: Store, images: list[int] | None) -> int:
    """The catalogue goes last, so that a second run finishes what a killed one began."""
    catalogue = store.catalogue
    with store.indexing():
        offline = {*catalogue.absent_images()}
        if present := sorted({*(images or ())} - offline):
            raise InputError(f"Image {present[0]} still has a file, and would only come back.")
        wanted = offline if images is None else {*images}
        chosen = wanted - {*catalogue.forgotten_images()}
        if chosen:
            digests = catalogue.digests()
            stand_ins = {image: os.urandom(DIGEST_BYTES) for image in chosen}
            erasure = Erasure(
                {digests[image]: new for image, new in stand_ins.items()},
                _names_of(chosen, catalogue.files()),
            )
            store.drop_replaced_databases()
            store.backups.rewrite(partial(_backup_without, erasure))
            for name, recipe in catalogue.recipes().items():
                store.space(name, recipe).erase(sorted(chosen))
            store.thumbnails.erase(sorted(chosen))
            with catalogue.transaction():
                for table in store.tables.all():
                    store.tables.put(_table_without(table, chosen, erasure))
                catalogue.forget(stand_ins)
                catalogue.set_facts(scan=None)
        catalogue.forget_missing_unreadable_files()
        store.scrub()
    return len(chosen)


def _names_of(images: Collection[int], files: list[FileRow]) -> dict[str, set[str]]:
    def names(paths: Iterable[str]) -> dict[str, set[str]]:
        whole = set(map(plain_path, paths))
        bare = {path.rpartition("/")[2] for path in whole}
        return {
            "path": whole,
            "folder": {path.rpartition("/")[0] for path in whole},
            "file": bare,
            "stem": {name.rpartition(".")[0] for name in bare},
        }

    erased = names(file.path for file in files if file.image in images)
    staying = names(file.path for file in files if file.image not in images and file.present)
    return {key: erased[key] - staying[key] for key in erased}


def _backup_without(erasure: Erasure, backup: Backup) -> Backup:
    """By digests, since a backup from before a recovery has other ids."""
    images = {image for image, digest in enumerate(backup.digests) if digest in erasure.digests}
    return backup._replace(
        digests=[erasure.digests.get(digest, digest) for digest in backup.digests],
        aliases=[(digest, image) for digest, image in backup.aliases if image not in images],
        pixels=[None if image in images else pixels for image, pixels in enumerate(backup.pixels)],
        tables=[_table_without(table, images, erasure) for table in backup.tables],
    )


def _table_without(table: StoredTable, images: set[int], erasure: Erasure) -> StoredTable:
    if table.name.startswith(FROZEN):
        return _snapshot_without(table, images)
    ties = [tie for tie in table.bound if tie[0] not in images]
    if table.key == "id":
        rows = {row for row, image in enumerate(table.columns["id"]) if image in images}
    else:
        keys = enumerate(table.columns[table.key])
        rows = {row for row, key in keys if key and _is_erased(key, table.key, erasure)}
        rows |= {row for image, row, _ in table.bound if image in images and table.key == "path"}
        rows -= {row for _, row, _ in ties}
    columns = {title: _blanked(cells, rows) for title, cells in table.columns.items()}
    return table._replace(columns=columns, bound=ties)


def _is_erased(value: Any, key: str, erasure: Erasure) -> bool:
    text = plain_path(value)
    if key != "path":
        return text in erasure.names.get(key, ())
    return text in erasure.names["path"] or text.rpartition("/")[2] in erasure.names["file"]


def _snapshot_without(table: StoredTable, images: set[int]) -> StoredTable:
    """Its rows stay, so that its counts never change, but lose all that no other row says too."""
    from imgrove.exchange.metadata.columns import GROUPING_COLUMNS

    columns = dict(table.columns)
    rows = {row for row, image in enumerate(columns["id"]) if image in images}
    for title in columns.keys() - {"id", "page", *GROUPING_COLUMNS} if rows else ():
        cells = columns[title]
        shared = {cell for row, cell in enumerate(cells) if row not in rows}
        columns[title] = _blanked(cells, {row for row in rows if cells[row] not in shared})
    columns["path"] = [path or "" for path in columns["path"]]
    return table._replace(columns=columns)


def _blanked(cells: list[Any], rows: set[int]) -> list[Any]:
    return [None if row in rows else cell for row, cell in enumerate(cells)]
