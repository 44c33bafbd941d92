"""Starts a grouping: from nothing, from class names, from labels, or as a snapshot of another."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Ints
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Feedback
from imgrove.clustering.moves import UNPLACED, Moves
from imgrove.contents import Contents
from imgrove.errors import InputError
from imgrove.grouping import starting
from imgrove.grouping.state import with_arrivals
from imgrove.grouping.tracker import Tracker, covered, method_for
from imgrove.store.journal import Journal, Round
from imgrove.store.tables import FROZEN, StoredTable

MAX_CLUSTERS = 4096


def create(
    contents: Contents,
    name: str,
    settings: dict[str, Any],
    k: int | None,
    classes: Sequence[str] | None = None,
    labels: Any = None,
) -> None:
    """`labels` is what `exchange.labels.read_labels` gives."""
    members = covered(contents, settings)
    if not members.any():
        raise InputError("The filter selects no image.")
    if k and k > members.sum():
        raise InputError(f"Cannot make {k:,} clusters from {members.sum():,} images.")
    method = method_for(contents, settings, members)
    if labels is None and classes is None:
        first, decisions = method.start(k and int(k)), Decisions()
    else:
        first, decisions = _given(contents, settings, members, classes, labels)
    created = sorted({*np.unique(first[first >= 0]).tolist(), *dict(decisions.names)})
    if decisions.names and (k not in (None, len(created)) or len(created) > MAX_CLUSTERS):
        raise InputError(
            f"Those are {len(created):,} classes. Give up to {MAX_CLUSTERS:,}, and no other k."
        )
    listed = labels.exported["id"] if labels and labels.exported else []
    wanted = members & ~np.isin(np.arange(len(members)), listed)
    first = np.where(
        members, with_arrivals(first, Feedback().after(decisions), method, wanted), UNPLACED
    )
    start = Round("start", Moves.between(first[:0], first), decisions, created)
    if labels and labels.exported:
        start = start._replace(originals=starting.originals_in(labels.exported))
    elif settings.get("follows"):
        seen = [(image, label) for image in labels.given for label in labels.given[image]]
        start = start._replace(originals=[pair for pair in seen if members[pair[0]]])
    journal = contents.store.journal
    with journal.transaction():
        journal.check_replaceable(name, by_labels=labels is not None)
        if journal.has_work(name):
            _make_way(journal, name, decisions)
        journal.create(name, settings, [start])


def _make_way(journal: Journal, name: str, new: Decisions) -> None:
    """A grouping from labels is dropped only if the new one has every one of them."""
    uid, _ = journal.find(name) or ("", {})
    if _labelled(journal.read(uid)[0].decisions) <= _labelled(new):
        journal.delete(name)
    else:
        kept = journal.move_aside(name)
        warnings.warn(f"The labels that {name!r} had are kept as {kept!r}.", stacklevel=4)


def _labelled(start: Decisions) -> set[tuple[int, str | None]]:
    names = dict(start.names)
    return {(record.image, names.get(record.cluster)) for record in start.records}


def _given(
    contents: Contents, settings: dict[str, Any], members: Bools, classes: Any, labels: Any
) -> tuple[Ints, Decisions]:
    if labels is None:
        first, decisions = starting.start_from_names(contents, starting.class_names(classes))
    elif classes is not None:
        raise InputError("Give classes or hints, not both.")
    elif labels.exported:
        first, decisions = starting.start_from_export(len(members), labels.exported)
    else:
        given = {image: names for image, names in labels.given.items() if members[image]}
        first, decisions = starting.start_from_labels(len(members), given, trust=settings["trust"])
    if (first := np.where(members, first, UNASSIGNED)).max() == UNASSIGNED:
        raise InputError("None of the images that the filter selects has a label.")
    return first, decisions


def snapshot(tracker: Tracker, name: str, files: dict[str, list[Any]]) -> None:
    """The rounds in force, the labels as they show now, and the files' columns, for good."""
    store, state = tracker.contents.store, tracker.state()
    if store.journal.find(name := checks.name(name, "A snapshot's name")):
        raise InputError(f"There is already a grouping called {name!r}.")
    rounds = [own._replace(uid="") for own in tracker.timeline().done]
    rounds.append(Round("snapshot", Moves.between(state.labels[:0], state.visible_labels())))
    with store.journal.transaction():
        uid = store.journal.create(name, tracker.settings | {"frozen": True, "where": None}, rounds)
        store.tables.put(StoredTable(FROZEN + uid, "id", files))
