"""Starts a grouping: from nothing, from class names, from labels, or as a snapshot of another."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from imgrove.algorithms.clustering import grouping_method
from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions, Feedback
from imgrove.algorithms.clustering.moves import UNPLACED
from imgrove.algorithms.collection import Collection
from imgrove.base import checks
from imgrove.base.arrays import Bools
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.selection import storable
from imgrove.grouping import first_round
from imgrove.grouping.first_round import Start
from imgrove.grouping.state import MAX_CLUSTERS, with_arrivals
from imgrove.grouping.tracker import Learner, Tracker
from imgrove.store.contents import Contents
from imgrove.store.journal import Heading, Journal
from imgrove.store.rounds import PackedMoves, Round, Settings
from imgrove.store.tables import FROZEN, StoredTable

if TYPE_CHECKING:
    from imgrove.exchange.labels import Labels


def check_request(
    contents: Contents,
    name: str,
    *,
    k: int | None,
    method: str,
    seed: int,
    hints: Any,
    options: dict[str, Any],
) -> None:
    checks.whole_number(seed, "seed")
    if k is not None and checks.whole_number(k, "k", 1) > MAX_CLUSTERS:
        raise InputError(f"A grouping holds at most {MAX_CLUSTERS:,} clusters, not {k:,}.")
    make = grouping_method(method)
    checks.options(options, make, method)
    make(Collection(np.zeros((1, 1), np.float32)), seed=seed, **options)  # checks their values
    name = checks.name(name, "A grouping's name")
    contents.store.journal.check_replaceable(name, by_labels=hints is not None)


def create(
    contents: Contents,
    name: str,
    *,
    k: int | None,
    method: str,
    using: str | None,
    seed: int,
    where: Any,
    hints: Any,
    trust: bool,
    classes: Sequence[str] | None,
    options: dict[str, Any],
) -> None:
    options = {key: np.asarray(value).tolist() for key, value in options.items()}  # for JSON
    check_request(contents, name, k=k, method=method, seed=seed, hints=hints, options=options)
    settings = Settings(method, contents.space_name(using), int(seed), options, storable(where))
    labels = None if hints is None else _labels_in(contents, hints)
    if labels:
        is_by_folders = labels.library_column == "folders"
        settings = settings._replace(
            trust=bool(trust),
            from_export=bool(labels.exported),
            hinted_by=labels.library_column,
            follows=contents.store.catalogue.facts()["identity"] if is_by_folders else None,
        )
    start = _first_round(contents, settings, k, classes, labels)
    journal, name = contents.store.journal, name.strip()
    with journal.transaction():
        journal.check_replaceable(name, by_labels=labels is not None)
        if (existing := journal.find(name)) and journal.has_work(existing):
            _make_way(journal, existing, start.decisions)
        journal.create(name, settings, [start])


def snapshot(tracker: Tracker, name: str) -> None:
    """The rounds in force, the labels as they show now, and the files' columns, for good."""
    from imgrove.exchange.metadata.columns import to_stored
    from imgrove.grouping.reports import grouping_table

    store, name = tracker.contents.store, checks.name(name, "A snapshot's name")
    if store.journal.find(name):
        raise InputError(f"There is already a grouping called {name!r}.")
    files, labels = to_stored(grouping_table(tracker)), tracker.state().visible_labels()
    rounds = [round_._replace(uid="") for round_ in tracker.timeline().done]
    rounds.append(Round("snapshot", PackedMoves.between(labels[:0], labels)))
    settings = tracker.settings._replace(frozen=True, where=None)
    with store.journal.transaction():
        uid = store.journal.create(name, settings, rounds)
        store.tables.put(StoredTable(FROZEN + uid, "id", files))


def _labels_in(contents: Contents, hints: Any) -> "Labels":
    from imgrove.exchange.labels import Labels, read_labels

    if isinstance(hints, Labels):
        return hints
    labels = read_labels(contents, hints)
    if labels.unmatched:
        count, example = len(labels.unmatched), labels.unmatched[0]
        warnings.warn(f"{count:,} hints match no image, such as {example!r}.", stacklevel=4)
    return labels


def _first_round(
    contents: Contents,
    settings: Settings,
    k: int | None,
    classes: Sequence[str] | None,
    labels: "Labels | None",
) -> Round:
    method, members = Learner.of(contents, settings, contents.collection(settings.using))
    if not members.any():
        raise InputError("The filter selects no image.")
    if k and k > members.sum():
        raise InputError(f"Cannot make {k:,} clusters from {members.sum():,} images.")
    if labels is None and classes is None:
        first, decisions = method.start(k and int(k)), Decisions()
    else:
        first, decisions = _given_start(contents, settings, members, classes, labels)
    created = sorted({*np.unique(first[first >= 0]).tolist(), *dict(decisions.names)})
    if decisions.names and (k not in (None, len(created)) or len(created) > MAX_CLUSTERS):
        raise InputError(
            f"Those are {len(created):,} classes. Give up to {MAX_CLUSTERS:,}, and no other k."
        )
    originals: list[tuple[int, str]] = []
    unlisted = members
    if labels and labels.exported:  # what it has as unassigned stays so
        originals = first_round.originals_in(labels.exported)
        unlisted = members & ~np.isin(np.arange(len(members)), labels.exported["id"])
    elif labels and settings.follows:
        given = labels.given
        originals = [
            (image, str(label)) for image in given if members[image] for label in given[image]
        ]
    first = with_arrivals(first, Feedback().after(decisions), method, unlisted)
    moves = PackedMoves.between(first[:0], np.where(members, first, UNPLACED))
    return Round("start", moves, decisions, created, originals=originals)


def _given_start(
    contents: Contents, settings: Settings, members: Bools, classes: Any, labels: "Labels | None"
) -> Start:
    if labels is None:
        start = first_round.from_names(contents, classes)
    elif classes is not None:
        raise InputError("Give classes or hints, not both.")
    elif labels.exported:
        start = first_round.from_export(len(members), labels.exported)
    else:
        given = {
            image: [*map(str, names)] for image, names in labels.given.items() if members[image]
        }
        start = first_round.from_labels(len(members), given, trust=settings.trust)
    first = np.where(members, start.labels, UNASSIGNED)
    if first.max() == UNASSIGNED:
        raise InputError("None of the images that the filter selects has a label.")
    return Start(first, start.decisions)


def _make_way(journal: Journal, existing: Heading, new: Decisions) -> None:
    """A grouping from labels is dropped only if the new one has every one of them."""
    if _labelled(journal.read(existing.uid)[0].decisions) <= _labelled(new):
        journal.delete(existing.uid)
    else:
        kept = journal.move_aside(existing.name, existing.uid)
        warnings.warn(f"The labels that {existing.name!r} had are kept as {kept!r}.", stacklevel=4)


def _labelled(start: Decisions) -> set[tuple[int, str | None]]:
    names = dict(start.names)
    return {(record.image, names.get(record.cluster)) for record in start.records}
