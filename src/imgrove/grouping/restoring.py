"""Takes a backup into a library of the same images, whose ids may differ."""

from typing import NamedTuple

import numpy as np

from imgrove.arrays import Ints
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.grouping.merging import Merge
from imgrove.grouping.tracker import Tracker
from imgrove.store.backup import Backup, SavedGrouping
from imgrove.store.catalogue import ImageRow
from imgrove.store.tables import FROZEN, StoredTable


class Imported(NamedTuple):
    """What became of one grouping of a backup."""

    name: str
    outcome: str  # "restored", "merged" or "unchanged"
    rounds: int  # that were new here
    conflicts: int  # images on which the two disagree, and which come up for review
    notes: list[str]  # disagreements about whole clusters, on which this side was kept


def import_backup(contents: Contents, backup: Backup) -> list[Imported]:
    store = contents.store
    for saved in backup.groupings:
        contents.space_name(saved.settings["using"])
    ids = _local_ids(contents, backup)
    store.backups.write("before-import")
    own_tables = {table.name for table in store.tables.all()}
    for table in backup.tables:
        if table.name not in own_tables:
            store.tables.put(_renumbered(table, ids) if table.name.startswith(FROZEN) else table)
    store.catalogue.publish()
    return [_import(contents, saved, ids) for saved in backup.groupings]


def _import(contents: Contents, saved: SavedGrouping, ids: Ints) -> Imported:
    journal, name = contents.store.journal, saved.name
    rounds = [
        own._replace(
            moves=own.moves.renumbered(ids, len(contents)), decisions=own.decisions.renumbered(ids)
        )
        for own in saved.rounds
    ]
    with journal.transaction():
        if (
            (found := journal.find(name))
            and found[0] != saved.uid
            and (found[1].get("frozen") or saved.settings.get("frozen"))
        ):
            found = journal.find(name := f"{name} ({saved.uid[:6]})")  # snapshots never merge
        if not found or (found[0] != saved.uid and not journal.has_work(name)):
            journal.create(name, saved.settings, rounds, saved.uid)
            return Imported(name, "restored", len(rounds), 0, [])
        tracker = Tracker(contents, name)
        mine = list(tracker.timeline().places)
        if mine == [own.uid for own in rounds[: len(mine)]]:  # theirs simply carries on from here
            for own in rounds[len(mine) :]:
                journal.append(tracker.uid, own)
            return Imported(
                name,
                "restored" if rounds[len(mine) :] else "unchanged",
                len(rounds) - len(mine),
                0,
                [],
            )
        if not (merge := Merge(tracker, rounds)).news:
            return Imported(name, "unchanged", 0, 0, [])
        return Imported(name, "merged", len(merge.news), merge.commit(), merge.notes)


def _local_ids(contents: Contents, backup: Backup) -> Ints:
    """Each saved image's id here. A judged one whose file is not here is added, as offline."""
    catalogue = contents.store.catalogue
    if not contents.folder or not backup.digests:
        saved = max((own.moves.images for g in backup.groupings for own in g.rounds), default=0)
        if backup.digests or (backup.groupings and (contents.folder or saved != len(contents))):
            raise InputError(
                "That backup is of another library: one is of vectors, and they differ."
            )
        return np.arange(len(contents))
    with contents.store.indexing(), catalogue.transaction():
        local = {digest: image for image, digest in enumerate(catalogue.digests())} | dict(
            catalogue.aliases()
        )
        ids = np.array([local.get(digest, -1) for digest in backup.digests])
        for digest, image in backup.aliases:
            ids[image] = local.get(digest, -1) if ids[image] < 0 else ids[image]
        if ids.max() < 0:
            raise InputError(
                f"None of that backup's images is in {contents.folder}. Is it indexed?"
            )
        needed = {
            r.image for g in backup.groupings for own in g.rounds for r in own.decisions.records
        }
        needed.update(*(t.columns["id"] for t in backup.tables if t.name.startswith(FROZEN)))
        for image in sorted(image for image in needed if ids[image] < 0):
            ids[image] = catalogue.image_count()
            catalogue.put_image(ImageRow(int(ids[image]), backup.digests[image]))
    return ids


def _renumbered(table: StoredTable, ids: Ints) -> StoredTable:
    return table._replace(columns=table.columns | {"id": ids[table.columns["id"]].tolist()})
