"""Joins a grouping's journal to the library's present images: the one path by which it changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering import grouping_method
from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback
from imgrove.algorithms.clustering.moves import UNPLACED
from imgrove.algorithms.clustering.obedience import enforce, obey
from imgrove.algorithms.clustering.outline import tally
from imgrove.algorithms.clustering.protocol import GroupingMethod
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.algorithms.clustering.subset import restricted
from imgrove.algorithms.collection import Collection
from imgrove.base.arrays import Bools, Ints
from imgrove.base.errors import InputError, StoreError
from imgrove.base.memo import Memo
from imgrove.exchange.metadata.selection import selected
from imgrove.grouping.state import State, with_arrivals
from imgrove.grouping.timeline import Timeline
from imgrove.store.contents import Contents
from imgrove.store.journal import author
from imgrove.store.rounds import PackedMoves, Round, Settings


class Learner(NamedTuple):
    """A grouping's method, on the images that it covers."""

    method: GroupingMethod
    members: Bools

    @classmethod
    def of(cls, contents: Contents, settings: Settings, collection: Collection) -> "Learner":
        members = selected(contents, settings.where)
        members[collection.lacking] = False
        make = partial(grouping_method(settings.method), seed=settings.seed, **settings.options)
        return cls(restricted(make, collection, members), members)


class Tracker:
    def __init__(self, contents: Contents, name: str) -> None:
        self.contents, self._journal, self.name = contents, contents.store.journal, name
        if not (found := self._journal.find(name)):
            names = ", ".join(map(repr, self._journal.names()))
            hint = f"It has: {names}." if names else "Cluster it first."
            raise InputError(f"The library has no grouping {name!r}. {hint}")
        self.uid, self.settings = found.uid, found.settings
        self._timeline = Timeline()
        self._learner = Memo(partial(Learner.of, contents, found.settings))
        self._state: State | None = None

    def timeline(self) -> Timeline:
        """With what this or any other process has appended."""
        length, latest = self._journal.latest(self.uid)
        if not length:
            raise StoreError("This grouping has been replaced by a new one. Open it again.")
        timeline = self._timeline
        if (length, latest) != (timeline.version, timeline.latest):
            rounds = self._journal.read(self.uid, timeline.version - 1) if timeline.version else []
            if rounds and rounds[0].uid == timeline.latest:
                timeline.take(rounds[1:])
            else:  # it is read for the first time, or an import was taken back
                self._timeline, self._state = Timeline(), None
                self._timeline.take(self._journal.read(self.uid))
        return self._timeline

    def state(self) -> State:
        timeline = self.timeline()
        self.contents.reach(len(timeline.labels))
        collection = self.contents.collection(self.settings.using)
        state = self._state
        if not (state and state.collection is collection and state.version == timeline.version):
            state = self._state = self._state_of(timeline, collection)
        return state

    def editable(self) -> State:
        self._check_not_frozen()
        return self.state()

    @contextmanager
    def editing(self) -> Iterator[State]:
        """The latest state, which no other writer can change until the block ends."""
        self.editable()  # whatever is slow to load should not hold up the others
        with self._journal.transaction():
            yield self.state()

    def commit(self, action: str, change: Change, **extras: Any) -> int:
        """Append a round, inside `editing`. Returns how many images changed cluster."""
        state, labels = self._state, change.labels
        assert state
        if change.created:  # an image that fitted no cluster may fit the new one
            feedback = state.feedback.after(self._timeline.resolved(change.decisions))
            labels = with_arrivals(labels, feedback, state.method, state.members)
        moves = PackedMoves.between(self._timeline.labels, state.journalled(labels))
        round_ = Round(action, moves, change.decisions, change.created, **extras)
        self._journal.append(self.uid, round_)
        return int(np.count_nonzero(state.labels != labels))

    def step(self, action: str) -> bool:
        """Undo or redo this author's latest round, if there is one."""
        self._check_not_frozen()
        with self._journal.transaction():
            timeline = self.timeline()
            rounds = (
                timeline.undoable(author()) if action == "undo" else timeline.redoable(author())
            )
            if rounds:
                self._journal.append(self.uid, Round(action, target=rounds[-1].uid))
        return bool(rounds)

    def _state_of(self, timeline: Timeline, collection: Collection) -> State:
        learner, settled = self._learner(collection), timeline.labels_of(len(collection))
        if self.settings.frozen:
            labels, absent = settled.clip(UNASSIGNED), self.contents.absent[:0]
        else:
            labels, absent = _live_labels(settled, timeline.feedback, learner), self.contents.absent
        return State(
            version=timeline.version,
            using=self.settings.using,
            collection=collection,
            method=learner.method,
            labels=labels,
            feedback=timeline.feedback,
            clusters=frozenset(timeline.clusters.union(np.flatnonzero(tally(labels)).tolist())),
            next_cluster=timeline.next_cluster,
            absent=absent,
            members=learner.members,
            settled=settled,
        )

    def _check_not_frozen(self) -> None:
        if self.settings.frozen:
            raise InputError(f"{self.name!r} is a snapshot, which never changes.")


def _live_labels(settled: Ints, feedback: Feedback, learner: Learner) -> Ints:
    """The journal's labels, and labels for new images, which the next round journals."""
    method, members = learner
    labels = np.where(members, enforce(settled.clip(UNASSIGNED), feedback), UNASSIGNED)
    # An undo beneath a colleague's round can leave an image where it is excluded.
    evicted = members & (labels == UNASSIGNED) & (settled >= 0)
    if evicted.any():
        labels = obey(labels, feedback, method.positions, (labels == UNASSIGNED) & ~evicted)
    return with_arrivals(labels, feedback, method, members & (settled == UNPLACED))
