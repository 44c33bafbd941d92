"""Replays a grouping's journal into its present state. Undo and redo are rounds of it too."""

from collections.abc import Iterable

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.feedback import Decisions, Feedback
from imgrove.clustering.moves import Moves
from imgrove.store.journal import Round

NO_MOVES = Moves(0, b"")
NOT_UNDONE = ("start", "import", "snapshot", "follow", "take_back")


class Timeline:
    def __init__(self) -> None:
        self.done: list[Round] = []  # the rounds in force, from "start" on
        self.undone: list[Round] = []
        self.places: dict[str, int] = {}  # of every round taken in, by uid
        self.latest = ""  # the uid of the last of them
        self._rounds: dict[str, Round] = {}
        self.next_cluster = 0  # ids are never used twice, even after an undo
        self._clear()

    @property
    def version(self) -> int:
        return len(self.places)

    def take(self, rounds: Iterable[Round]) -> None:
        applied = list(self.done)
        for round_ in rounds:
            self.places[round_.uid], self.latest = self.version, round_.uid
            self._rounds[round_.uid] = round_
            if round_.action == "undo":
                self.undone += _removed(self.done, round_.target)
            elif round_.action == "redo":
                # A namesake's round may have taken it off our list, though not off its author's.
                redone = _removed(self.undone, round_.target) or self._not_in_force(round_.target)
                self.done = sorted(self.done + redone, key=lambda own: self.places[own.uid])
            else:
                self.done.append(round_)
                if round_.action not in NOT_UNDONE:
                    self.undone = [own for own in self.undone if not _by_one_hand(own, round_)]
                self.next_cluster = max([self.next_cluster, *(c + 1 for c in round_.created)])
        if [own.uid for own in self.done[: len(applied)]] != [own.uid for own in applied]:
            applied = []
            self._clear()
        self.feedback: Feedback = self.feedback.copy()  # a method may still hold the earlier one
        for round_ in self.done[len(applied) :]:
            self._apply(round_)

    def undoable(self, author: str) -> list[Round]:
        return [own for own in self.done if _is_by(own, author) and own.action not in NOT_UNDONE]

    def redoable(self, author: str) -> list[Round]:
        return [own for own in self.undone if _is_by(own, author)]

    def heir(self, cluster: int) -> int:
        """The cluster itself, or the one that it has been merged into."""
        return self._heirs.get(cluster, cluster)

    def resolved(self, decisions: Decisions) -> Decisions:
        """A colleague's round names clusters as they were before any merge of ours.

        So it stays right when that merge is undone.
        """
        if not (heirs := self._heirs):
            return decisions
        merges = ((self.heir(a), b, images) for a, b, images in decisions.merges if b not in heirs)
        return decisions._replace(
            merges=tuple(merge for merge in merges if merge[0] != merge[1]),
            anchors=tuple((self.heir(c), images) for c, images in decisions.anchors),
            records=tuple(
                r._replace(cluster=heirs[r.cluster]) if r.cluster in heirs else r
                for r in decisions.records
            ),
            names=tuple(pair for pair in decisions.names if pair[0] not in heirs),
            junk=tuple(pair for pair in decisions.junk if pair[0] not in heirs),
        )

    def _not_in_force(self, uid: str) -> list[Round]:
        is_done = any(round_.uid == uid for round_ in self.done)
        return [self._rounds[uid]] if uid in self._rounds and not is_done else []

    def _clear(self) -> None:
        self._heirs: dict[int, int] = {}
        self.labels: Ints = np.empty(0, np.int32)
        self.feedback = Feedback()
        self.clusters: set[int] = set()  # including those that are empty for now

    def _apply(self, round_: Round) -> None:
        """Another person's round may build on one that was since undone, or redone, beneath it."""
        decisions, labels = self.resolved(round_.decisions), round_.moves.applied_to(self.labels)
        if self._heirs and (stale := np.isin(labels, list(self._heirs))).any():
            labels[stale] = list(map(self.heir, labels[stale].tolist()))
        self.feedback.apply(decisions)
        self.feedback.results.append(round_.moves)
        self.clusters.update(round_.created, (record.cluster for record in decisions.records))
        for kept, absorbed, _ in decisions.merges:
            labels[labels == absorbed] = kept
            self.clusters = self.clusters - {absorbed} | {kept}
            self._heirs = {a: kept if b == absorbed else b for a, b in self._heirs.items()}
            self._heirs[absorbed] = kept
        self.labels = labels


def _is_by(round_: Round, author: str) -> bool:
    return round_.author == author and not round_.received


def _by_one_hand(first: Round, second: Round) -> bool:
    return (first.author, first.received) == (second.author, second.received)


def _removed(rounds: list[Round], uid: str) -> list[Round]:
    """The round, if it was there. In format 1, an undo names no round, and means the last."""
    uids = [round_.uid for round_ in rounds]
    if uid and uid not in uids:
        return []
    return [rounds.pop(uids.index(uid) if uid else -1)]
