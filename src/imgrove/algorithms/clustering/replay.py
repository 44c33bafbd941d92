"""Takes a method through the rounds that it has not seen, for what it keeps about each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions, Feedback
from imgrove.base.arrays import Ints


class Moment(NamedTuple):
    decisions: Decisions
    feedback: Feedback  # up to and including this round
    before: Ints  # the labels that the round started from

    def seen(self) -> Ints:
        """The clusters that the person saw. One that the round starts holds its examples."""
        rows = max([len(self.before), *(record.image + 1 for record in self.decisions.records)])
        labels = np.full(rows, UNASSIGNED, self.before.dtype)
        labels[: len(self.before)] = self.before.clip(UNASSIGNED)
        for cluster, (positives, _) in self.decisions.verdicts().items():
            if cluster not in self.before:
                labels[positives] = cluster
        return labels


class Replay:
    def __init__(self, feedback: Feedback) -> None:
        self.feedback = type(feedback)()
        self._labels: Ints = np.empty(0, np.int32)

    def leads_to(self, feedback: Feedback) -> bool:
        """False after an undo: what was kept is then void."""
        return feedback.history[: len(self.feedback.history)] == self.feedback.history

    def new_rounds(self, feedback: Feedback) -> Iterator[Moment]:
        so_far = self.feedback
        for decisions in feedback.history[len(so_far.history) :]:
            for moves in feedback.results[len(so_far.results) : len(so_far.history)]:
                self._labels = moves.applied_to(self._labels)
                so_far.results.append(moves)
            so_far.apply(decisions)
            yield Moment(decisions, so_far, self._labels)
