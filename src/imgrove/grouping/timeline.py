"""Replays a grouping's journal into its present state. Undo and redo are rounds of it too."""

import zlib
from collections.abc import Iterable

import numpy as np

from imgrove.algorithms.clustering.feedback import Decisions, Feedback
from imgrove.algorithms.clustering.moves import UNPLACED
from imgrove.base.arrays import Ints
from imgrove.base.errors import StoreError
from imgrove.store.journal import Journal
from imgrove.store.rounds import Round

NOT_UNDONE = ("start", "import", "snapshot", "follow", "take_back")


class Timeline:
    def __init__(self, rounds: Iterable[Round] = ()) -> None:
        self.done: list[Round] = []  # the rounds in force, from "start" on
        self.undone: list[Round] = []
        self.places: dict[str, int] = {}  # of every round taken in, by uid
        self.latest = ""  # the uid of the last of them
        self.next_cluster = 0  # ids are never used twice, even after an undo
        self._rounds: dict[str, Round] = {}
        self._clear()
        self.take(rounds)

    @property
    def version(self) -> int:
        return len(self.places)

    def take(self, rounds: Iterable[Round]) -> None:
        applied = _uids(self.done)
        for round_ in rounds:
            self._file(round_)
        if _uids(self.done[: len(applied)]) != applied:
            applied = []
            self._clear()
        self.feedback: Feedback = self.feedback.copy()  # a method may still hold the earlier one
        for round_ in self.done[len(applied) :]:
            self._apply(round_)

    def labels_of(self, images: int) -> Ints:
        """For so many images, of which those that came after the latest round are UNPLACED."""
        labels = np.full(images, UNPLACED, np.int32)
        labels[: len(self.labels)] = self.labels
        return labels

    def undoable(self, author: str) -> list[Round]:
        rounds = (round_ for round_ in self.done if round_.action not in NOT_UNDONE)
        return [round_ for round_ in rounds if _is_by(round_, author)]

    def redoable(self, author: str) -> list[Round]:
        return [round_ for round_ in self.undone if _is_by(round_, author)]

    def heir(self, cluster: int) -> int:
        """The cluster itself, or the one that it has been merged into."""
        return self._heirs.get(cluster, cluster)

    def resolved(self, decisions: Decisions) -> Decisions:
        """A colleague's round names clusters as they were before any merge of ours.

        So it stays right when that merge is undone.
        """
        if not (gone := self._heirs):
            return decisions
        merges = tuple(
            (self.heir(kept), absorbed, images)
            for kept, absorbed, images in decisions.merges
            if absorbed not in gone and self.heir(kept) != absorbed
        )
        records = tuple(
            record._replace(cluster=gone[record.cluster]) if record.cluster in gone else record
            for record in decisions.records
        )
        return decisions._replace(
            merges=merges,
            anchors=tuple((self.heir(cluster), images) for cluster, images in decisions.anchors),
            records=records,
            names=tuple(
                (cluster, name) for cluster, name in decisions.names if cluster not in gone
            ),
            junk=tuple(
                (cluster, is_junk) for cluster, is_junk in decisions.junk if cluster not in gone
            ),
        )

    def _file(self, round_: Round) -> None:
        """Bring the lists of rounds up to date with one more."""
        self.places[round_.uid], self.latest = self.version, round_.uid
        self._rounds[round_.uid] = round_
        if round_.action == "undo":
            self.undone += _removed(self.done, round_.target)
        elif round_.action == "redo":
            # A namesake's round may have taken it off our list, though not off its author's.
            redone = _removed(self.undone, round_.target) or self._not_in_force(round_.target)
            self.done = sorted(self.done + redone, key=lambda done: self.places[done.uid])
        else:
            self.done.append(round_)
            if round_.action not in NOT_UNDONE:
                self.undone = [other for other in self.undone if not _by_one_hand(other, round_)]
            self.next_cluster = max(self.next_cluster, max(round_.created, default=-1) + 1)

    def _not_in_force(self, uid: str) -> list[Round]:
        return [self._rounds[uid]] if uid in self._rounds and uid not in _uids(self.done) else []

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
            inherited = [cluster for cluster, heir in self._heirs.items() if heir == absorbed]
            self._heirs |= dict.fromkeys([*inherited, absorbed], kept)
        self.labels = labels


def journal_faults(journal: Journal) -> list[str]:
    faults = []
    for grouping in journal.groupings():
        try:
            Timeline(journal.read(grouping.uid))
        except (StoreError, ValueError, LookupError, zlib.error) as error:
            faults.append(f"the journal of {grouping.name!r} cannot be replayed: {error}")
    return faults


def _uids(rounds: list[Round]) -> list[str]:
    return [round_.uid for round_ in rounds]


def _is_by(round_: Round, author: str) -> bool:
    return round_.author == author and not round_.received


def _by_one_hand(first: Round, second: Round) -> bool:
    return (first.author, first.received) == (second.author, second.received)


def _removed(rounds: list[Round], uid: str) -> list[Round]:
    """The round, if it was there."""
    uids = _uids(rounds)
    return [rounds.pop(uids.index(uid))] if uid in uids else []
