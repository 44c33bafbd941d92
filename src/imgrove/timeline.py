"""Replays a grouping's journal into its present state. Undo and redo are rounds of it too."""

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.feedback import Feedback
from imgrove.clustering.moves import Moves
from imgrove.errors import StoreError
from imgrove.store.journal import Journal, Round

NO_MOVES = Moves(0, b"")


class Timeline:
    def __init__(self, journal: Journal, uid: str) -> None:
        self._journal, self._uid = journal, uid
        self.version = 0  # rounds read from the journal
        self.done: list[Round] = []  # the rounds in force, from "start" on
        self.undone: list[Round] = []
        self.next_cluster = 0  # ids are never used twice, even after an undo
        self._clear()

    def catch_up(self) -> None:
        """Take in what this or any other process has appended."""
        length = self._journal.length(self._uid)
        if length == 0:
            raise StoreError("This grouping has been replaced by a new one. Open it again.")
        if length == self.version:
            return
        applied = len(self.done)
        for round_ in self._journal.read(self._uid, self.version):
            self.version += 1
            if round_.action == "undo":
                self.undone.append(self.done.pop())
                if len(self.done) < applied:
                    applied = 0
                    self._clear()
            elif round_.action == "redo":
                self.done.append(self.undone.pop())
            else:
                self.done.append(round_)
                self.undone.clear()
                self.next_cluster = max([self.next_cluster, *(c + 1 for c in round_.created)])
        self.feedback: Feedback = self.feedback.copy()  # a method may still hold the earlier one
        for round_ in self.done[applied:]:
            self._apply(round_)

    def append(self, round_: Round) -> None:
        self._journal.append(self._uid, round_)

    def _clear(self) -> None:
        self.labels: Ints = np.empty(0, np.int32)
        self.feedback = Feedback()
        self.clusters: set[int] = set()  # including those that are empty for now

    def _apply(self, round_: Round) -> None:
        self.labels = round_.moves.applied_to(self.labels)
        self.feedback.apply(round_.decisions)
        self.feedback.results.append(round_.moves)
        self.clusters.update(round_.created)
        self.clusters.difference_update(absorbed for _, absorbed, _ in round_.decisions.merges)
