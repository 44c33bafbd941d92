"""Takes a backup into a library of the same images, whose ids may differ."""

import re
from typing import Any, NamedTuple

import numpy as np

from imgrove.arrays import Ints
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.grouping.merging import Merge
from imgrove.grouping.tracker import Tracker
from imgrove.grouping.withdrawal import withdraw
from imgrove.store.backup import Backup, Intake, SavedGrouping
from imgrove.store.catalogue import ImageRow
from imgrove.store.journal import Journal, name_beside
from imgrove.store.safekeeping import BEFORE_IMPORT, TAKEN_BACK
from imgrove.store.tables import StoredTable


class Imported(NamedTuple):
    """What became of one grouping of a backup."""

    name: str
    outcome: str  # "restored", "merged", "unchanged", "skipped" or "taken back"
    rounds: int  # that were new here, or were taken back
    conflicts: int  # images on which the two disagree, and which come up for review
    notes: list[str]  # what was left out, and disagreements on which this side was kept


def import_backup(contents: Contents, backup: Backup) -> list[Imported]:
    """All or nothing. The state before it is kept, as a backup that takes it back."""
    store = contents.store
    ids = _local_ids(contents, backup)
    is_own = backup.library == store.catalogue.facts()["identity"]
    if backup.before and is_own and (store.journal.names() or store.tables.all()):
        return _take_back(contents, backup, backup.before, ids)
    with store.journal.transaction():
        earlier = store.as_backup()
        results = _take_in(contents, backup, ids)
        intake = _intake_since(contents, earlier)
        if intake.rounds or intake.tables:
            store.backups.add(BEFORE_IMPORT, earlier._replace(before=intake))
            store.backups.notice_change()
    return results


def _intake_since(contents: Contents, earlier: Backup) -> Intake:
    journal = contents.store.journal
    known = {round_.uid for saved in earlier.groupings for round_ in saved.rounds}
    times = {table.name: table.time for table in earlier.tables}
    tables = contents.store.tables.all()
    return Intake(
        rounds=sorted(journal.round_ids() - known),
        tables=[table.name for table in tables if table.time != times.get(table.name)],
        replaced=[saved.uid for saved in earlier.groupings if not journal.name_of(saved.uid)],
    )


def _take_back(contents: Contents, earlier: Backup, intake: Intake, ids: Ints) -> list[Imported]:
    """Removes what an import brought, and puts back what it replaced. Later work stays."""
    store, journal = contents.store, contents.store.journal
    with journal.transaction():
        present = store.as_backup()
        results = {}
        for saved in present.groupings:
            count, notes = withdraw(contents, saved, {*intake.rounds})
            outcome = "taken back" if count else "unchanged"
            results[saved.name] = Imported(saved.name, outcome, count, 0, notes)
        tables = {table.name: table for table in earlier.tables}
        for name in intake.tables:
            store.tables.remove(name)
            if name in tables:
                store.tables.put(_renumbered(tables[name], ids))
        if (ids == np.arange(len(ids))).all():  # as they are, unless the store was recovered since
            store.catalogue.set_batches(earlier.batches)
        store.catalogue.publish()
        for saved in earlier.groupings:
            if saved.uid in intake.replaced and not journal.find(saved.name):
                _import(contents, saved, ids, is_foreign=False)
        if not present.work() <= store.as_backup().work():
            store.backups.add(TAKEN_BACK, present)
        store.backups.notice_change()
    return list(results.values())


def _take_in(contents: Contents, backup: Backup, ids: Ints) -> list[Imported]:
    store = contents.store
    same_batches = _adopt_batches(contents, backup, ids)
    times = {table.name: table.time for table in store.tables.all()}
    for table in backup.tables:
        if table.time > times.get(table.name, -1):
            store.tables.put(_renumbered(table, ids))
    store.catalogue.publish()
    if contents.folder and store.tables.added():
        from imgrove.metadata.columns import bind_tables

        bind_tables(contents)
    results = []
    for saved in backup.groupings:
        if (using := saved.settings["using"]) not in store.catalogue.recipes():
            note = f"It needs the feature space {using!r}. Add that, and import this file again."
            results.append(Imported(saved.name, "skipped", 0, 0, [note]))
            continue
        results.append(result := _import(contents, saved, ids, backup.is_from_elsewhere()))
        if missing := np.isin(ids[list(_judged(saved))], contents.absent).sum():
            result.notes.append(
                f"{missing:,} of its labelled images are not here. Their decisions wait for them."
            )
        if not same_batches and _filters_by_batch(saved.settings):
            result.notes.append("Its filter names a batch, and this library's batches differ.")
    return results


def _import(contents: Contents, saved: SavedGrouping, ids: Ints, is_foreign: bool) -> Imported:
    journal = contents.store.journal
    rounds = [
        own._replace(
            moves=own.moves.renumbered(ids, len(contents)),
            decisions=own.decisions.renumbered(ids),
            originals=[(int(ids[i]), label) for i, label in own.originals if ids[i] >= 0],
            received=own.received or is_foreign,
        )
        for own in saved.rounds
    ]
    with journal.transaction():
        found = journal.find(name := _name_here(journal, saved))
        if not found or (found[0] != saved.uid and not _holds_decisions(journal, name)):
            journal.create(name, saved.settings, rounds, saved.uid)
            return Imported(name, "restored", len(rounds), 0, [])
        tracker = Tracker(contents, name)
        mine = list(tracker.timeline().places)
        if mine == [own.uid for own in rounds[: len(mine)]]:  # theirs simply carries on from here
            for own in rounds[len(mine) :]:
                journal.append(tracker.uid, own._replace(received=True))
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


def _holds_decisions(journal: Journal, name: str) -> bool:
    """Labels and names that a grouping started from count too: nobody asked to replace it."""
    found = journal.find(name)
    return journal.has_work(name) or bool(found and journal.read(found[0])[0].decisions.names)


def _name_here(journal: Journal, saved: SavedGrouping) -> str:
    """Snapshots never merge, and neither do groupings of different images."""
    if name := journal.name_of(saved.uid):
        return name
    if found := journal.find(saved.name):
        mine, theirs = found[1], saved.settings
        differ = mine.get("where") != theirs.get("where") and _holds_decisions(journal, saved.name)
        if differ or mine.get("frozen") or theirs.get("frozen"):
            return name_beside(saved.name, saved.uid)
    return saved.name


def _judged(saved: SavedGrouping) -> set[int]:
    return {record.image for own in saved.rounds for record in own.decisions.records}


def _filters_by_batch(settings: dict[str, Any]) -> bool:
    return bool(re.search(r"(?i)\bbatch\b", str(settings.get("where"))))


def _adopt_batches(contents: Contents, backup: Backup, ids: Ints) -> bool:
    """An index made in one go has no batches of its own. Returns whether the two now agree."""
    if not backup.digests:
        return True
    catalogue, journal = contents.store.catalogue, contents.store.journal
    with catalogue.transaction():
        own, saved = np.array(catalogue.batches()), np.array(backup.batches)[ids >= 0]
        if (own[ids[ids >= 0]] == saved).all():
            return True
        found = filter(None, map(journal.find, journal.names()))
        if own.max() > 1 or any(_filters_by_batch(settings) for _, settings in found):
            return False
        own[:] = max(backup.batches) + 1
        own[ids[ids >= 0]] = saved
        catalogue.set_batches(own.tolist())
    return True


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
        matched = {*ids.tolist()}  # the others may have had their metadata rewritten
        alike = {
            own: i for i, own in enumerate(catalogue.pixel_hashes()) if own and i not in matched
        }
        for image in np.flatnonzero(ids < 0).tolist():
            ids[image] = alike.pop(backup.pixels[image] or b"", -1)
        if ids.max() < 0:
            raise InputError(
                f"None of that backup's images is in {contents.folder}. Is it indexed?"
            )
        needed = set[int]().union(*map(_judged, backup.groupings))
        for table in backup.tables:
            needed.update(image for image, _, _ in table.bound)
            needed.update(image for image in table.columns.get("id", ()) if image is not None)
        batch = catalogue.latest_batch()
        for image in sorted(image for image in needed if ids[image] < 0):
            ids[image] = new = catalogue.image_count()
            digest, pixels = backup.digests[image], backup.pixels[image]
            catalogue.put_image(ImageRow(new, digest, pixels=pixels, batch=batch))
    return ids


def _renumbered(table: StoredTable, ids: Ints) -> StoredTable:
    here, columns = ids.tolist(), dict(table.columns)
    if "id" in columns:
        columns["id"] = [None if image is None else here[image] for image in columns["id"]]
    return table._replace(
        columns=columns, bound=[(here[i], row, key) for i, row, key in table.bound]
    )
