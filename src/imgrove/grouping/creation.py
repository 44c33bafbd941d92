"""Starts a grouping: from nothing, from class names, from labels, or as a snapshot of another."""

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
from imgrove.store.journal import Round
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
    contents.store.journal.create(name, settings, [start])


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
