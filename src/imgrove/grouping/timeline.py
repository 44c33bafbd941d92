"""Replays a grouping's journal into its present state. Undo and redo are rounds of it too."""

from collections.abc import Iterable

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.feedback import Feedback
from imgrove.clustering.moves import Moves
from imgrove.store.journal import Round

NO_MOVES = Moves(0, b"")
NOT_UNDONE = ("start", "import", "snapshot")


class Timeline:
    def __init__(self) -> None:
        self.done: list[Round] = []  # the rounds in force, from "start" on
        self.undone: list[Round] = []
        self.places: dict[str, int] = {}  # of every round taken in, by uid
        self.next_cluster = 0  # ids are never used twice, even after an undo
        self._clear()

    @property
    def version(self) -> int:
        return len(self.places)

    def take(self, rounds: Iterable[Round]) -> None:
        applied = list(self.done)
        for round_ in rounds:
            self.places[round_.uid] = self.version
            if round_.action == "undo":
                self.undone.append(_removed(self.done, round_.target))
            elif round_.action == "redo":
                self.done.append(_removed(self.undone, round_.target))
                self.done.sort(key=lambda own: self.places[own.uid])
            else:
                self.done.append(round_)
                self.undone = [own for own in self.undone if own.author != round_.author]
                self.next_cluster = max([self.next_cluster, *(c + 1 for c in round_.created)])
        if [own.uid for own in self.done[: len(applied)]] != [own.uid for own in applied]:
            applied = []
            self._clear()
        self.feedback: Feedback = self.feedback.copy()  # a method may still hold the earlier one
        for round_ in self.done[len(applied) :]:
            self._apply(round_)

    def undoable(self, author: str) -> list[Round]:
        return [own for own in self.done if own.author == author and own.action not in NOT_UNDONE]

    def redoable(self, author: str) -> list[Round]:
        return [own for own in self.undone if own.author == author]

    def _clear(self) -> None:
        self.labels: Ints = np.empty(0, np.int32)
        self.feedback = Feedback()
        self.clusters: set[int] = set()  # including those that are empty for now

    def _apply(self, round_: Round) -> None:
        """Another person's round may build on one that was since undone, or redone, beneath it."""
        decisions, labels = round_.decisions, round_.moves.applied_to(self.labels)
        self.feedback.apply(decisions)
        self.feedback.results.append(round_.moves)
        self.clusters.update(round_.created, (record.cluster for record in decisions.records))
        for kept, absorbed, _ in decisions.merges:
            labels[labels == absorbed] = kept
            self.clusters = self.clusters - {absorbed} | {kept}
        self.labels = labels


def _removed(rounds: list[Round], uid: str) -> Round:
    """In format 1, an undo names no round, and means the last."""
    return rounds.pop([own.uid for own in rounds].index(uid) if uid else -1)
