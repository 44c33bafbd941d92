"""Takes a backup into a library of the same images, whose ids may differ."""

import re
from typing import NamedTuple

import numpy as np

from imgrove.base.arrays import Ints
from imgrove.grouping.sharing.divergence import Divergence
from imgrove.grouping.sharing.merge import merge
from imgrove.grouping.sharing.numbers import local_ids, renumbered_round, renumbered_table
from imgrove.grouping.sharing.withdrawal import withdraw
from imgrove.grouping.tracker import Tracker
from imgrove.store.automatic_backups import BEFORE_IMPORT, TAKEN_BACK
from imgrove.store.backup import Backup, Intake, SavedGrouping
from imgrove.store.contents import Contents
from imgrove.store.journal import Heading, Journal, name_beside
from imgrove.store.rounds import Settings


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
    ids = local_ids(contents, backup)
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
                store.tables.put(renumbered_table(tables[name], ids))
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
            store.tables.put(renumbered_table(table, ids))
    store.catalogue.publish()
    if contents.folder and store.tables.added():
        from imgrove.exchange.metadata.columns import bind_tables

        bind_tables(contents)
    results = []
    for saved in backup.groupings:
        if (using := saved.settings.using) not in store.catalogue.recipes():
            note = f"It needs the feature space {using!r}. Add that, and import this file again."
            results.append(Imported(saved.name, "skipped", 0, 0, [note]))
            continue
        result = _import(contents, saved, ids, backup.is_from_elsewhere())
        if missing := np.isin(ids[list(saved.judged_images())], contents.absent).sum():
            result.notes.append(
                f"{missing:,} of its labelled images are not here. Their decisions wait for them."
            )
        if not same_batches and _filters_by_batch(saved.settings):
            result.notes.append("Its filter names a batch, and this library's batches differ.")
        results.append(result)
    return results


def _import(contents: Contents, saved: SavedGrouping, ids: Ints, is_foreign: bool) -> Imported:
    journal, images = contents.store.journal, len(contents)
    rounds = [
        renumbered_round(round_, ids, images)._replace(received=round_.received or is_foreign)
        for round_ in saved.rounds
    ]
    name = _name_here(journal, saved)
    existing = journal.find(name)
    if not existing or (existing.uid != saved.uid and not _holds_decisions(journal, existing)):
        journal.create(name, saved.settings, rounds, saved.uid)
        return Imported(name, "restored", len(rounds), 0, [])
    tracker = Tracker(contents, name)
    known = list(tracker.timeline().places)
    if known == [round_.uid for round_ in rounds[: len(known)]]:  # theirs carries on from here
        further = rounds[len(known) :]
        for round_ in further:
            journal.append(tracker.uid, round_._replace(received=True))
        return Imported(name, "restored" if further else "unchanged", len(further), 0, [])
    divergence = Divergence(tracker.timeline(), rounds)
    if not divergence.news:
        later = len(set(known) - {round_.uid for round_ in rounds})
        note = f"The {later:,} rounds that it lacks are kept. `imgrove undo` takes rounds back."
        return Imported(name, "unchanged", 0, 0, [note])
    merged = merge(tracker, divergence)
    return Imported(name, "merged", len(divergence.news), merged.conflicts, merged.notes)


def _holds_decisions(journal: Journal, grouping: Heading) -> bool:
    """Labels and names that a grouping started from count too: nobody asked to replace it."""
    return journal.has_work(grouping) or bool(journal.read(grouping.uid)[0].decisions.names)


def _name_here(journal: Journal, saved: SavedGrouping) -> str:
    """Snapshots never merge, and neither do groupings of different images."""
    if name := journal.name_of(saved.uid):
        return name
    if namesake := journal.find(saved.name):
        mine, theirs = namesake.settings, saved.settings
        cover_others = mine.where != theirs.where and _holds_decisions(journal, namesake)
        if cover_others or mine.frozen or theirs.frozen:
            return name_beside(saved.name, saved.uid)
    return saved.name


def _filters_by_batch(settings: Settings) -> bool:
    return bool(re.search(r"(?i)\bbatch\b", str(settings.where)))


def _adopt_batches(contents: Contents, backup: Backup, ids: Ints) -> bool:
    """An index made in one go has no batches of its own. Returns whether the two now agree."""
    if not backup.digests:
        return True
    catalogue, journal = contents.store.catalogue, contents.store.journal
    batches, shared = np.array(catalogue.batches()), ids[ids >= 0]
    saved_batches = np.array(backup.batches)[ids >= 0]
    if (batches[shared] == saved_batches).all():
        return True
    are_in_use = any(_filters_by_batch(grouping.settings) for grouping in journal.groupings())
    if batches.max() > 1 or are_in_use:
        return False
    batches[:] = max(backup.batches) + 1
    batches[shared] = saved_batches
    catalogue.set_batches(batches.tolist())
    return True
