"""Joins a grouping's journal to the library's present images: the one path by which it changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from imgrove.arrays import Bools
from imgrove.clustering import grouping_method
from imgrove.clustering.feedback import UNASSIGNED
from imgrove.clustering.moves import UNPLACED, Moves
from imgrove.clustering.obedience import enforce, obey
from imgrove.clustering.outline import tally
from imgrove.clustering.protocol import GroupingMethod
from imgrove.clustering.restructuring import Change
from imgrove.clustering.subset import restricted
from imgrove.contents import Contents
from imgrove.errors import InputError, StoreError
from imgrove.grouping.state import State, with_arrivals
from imgrove.grouping.timeline import NO_MOVES, Timeline
from imgrove.metadata.selection import selected
from imgrove.store.journal import Round, author


def covered(contents: Contents, settings: dict[str, Any]) -> Bools:
    members = selected(contents, settings.get("where"))
    members[contents.collection(settings["using"]).lacking] = False
    return members


def method_for(contents: Contents, settings: dict[str, Any], members: Bools) -> GroupingMethod:
    make = partial(
        grouping_method(settings["method"]), seed=settings["seed"], **settings["options"]
    )
    return restricted(make, contents.collection(settings["using"]), members)


class Tracker:
    def __init__(self, contents: Contents, name: str) -> None:
        self.contents, self._journal, self.name = contents, contents.store.journal, name
        if not (found := self._journal.find(name)):
            names = ", ".join(map(repr, self._journal.names()))
            hint = f"It has: {names}." if names else "Cluster it first."
            raise InputError(f"The library has no grouping {name!r}. {hint}")
        self.uid, self.settings = found
        self.frozen = bool(self.settings.get("frozen"))
        self._timeline = Timeline()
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
        state, contents = self._state, self.contents
        contents.reach(len(timeline.labels))
        collection = contents.collection(self.settings["using"])
        if state and state.collection is collection and state.version == timeline.version:
            return state
        feedback, absent = timeline.feedback, contents.absent
        settled = np.full(len(collection), UNPLACED, np.int32)
        settled[: len(timeline.labels)] = timeline.labels
        if state and state.collection is collection:
            method, members = state.method, state.members
        else:
            members = covered(contents, self.settings)
            method = method_for(contents, self.settings, members)
        if self.frozen:
            labels, absent = settled.clip(UNASSIGNED), absent[:0]
        else:
            labels = np.where(members, enforce(settled.clip(UNASSIGNED), feedback), UNASSIGNED)
            # An undo beneath a colleague's round can leave an image where it is excluded.
            evicted = members & (labels == UNASSIGNED) & (settled >= 0)
            if evicted.any():
                labels = obey(labels, feedback, method.positions, (labels == UNASSIGNED) & ~evicted)
            labels = with_arrivals(
                labels, feedback, method, members & (settled == UNPLACED)
            )  # journalled with the next round
        clusters = frozenset(timeline.clusters.union(np.flatnonzero(tally(labels)).tolist()))
        self._state = State(
            *(timeline.version, collection, method, labels, feedback),
            *(clusters, timeline.next_cluster, absent, members, settled),
        )
        return self._state

    @contextmanager
    def editing(self) -> Iterator[State]:
        """The latest state, which no other writer can change until the block ends."""
        self.check_not_frozen()
        self.state()  # whatever is slow to load should not hold up the others
        with self._journal.transaction():
            yield self.state()

    def commit(self, action: str, change: Change, **extras: Any) -> int:
        """Append a round, inside `editing`. Returns how many images changed cluster."""
        state = self._state
        assert state
        labels = change.labels
        if change.created:  # an image that fitted no cluster may fit the new one
            feedback = state.feedback.after(self._timeline.resolved(change.decisions))
            labels = with_arrivals(labels, feedback, state.method, state.members)
        moves = Moves.between(self._timeline.labels, state.journalled(labels))
        round_ = Round(action, moves, change.decisions, change.created, **extras)
        self._journal.append(self.uid, round_)
        return int(np.count_nonzero(state.labels != labels))

    def step(self, action: str) -> bool:
        """Undo or redo this author's latest round, if there is one."""
        self.check_not_frozen()
        with self._journal.transaction():
            timeline = self.timeline()
            if rounds := (timeline.undoable if action == "undo" else timeline.redoable)(author()):
                self._journal.append(self.uid, Round(action, NO_MOVES, target=rounds[-1].uid))
        return bool(rounds)

    def check_not_frozen(self) -> None:
        if self.frozen:
            raise InputError(f"{self.name!r} is a snapshot, which never changes.")
