"""Takes a method through the rounds that it has not seen, for what it keeps about each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Feedback


class Moment(NamedTuple):
    decisions: Decisions
    feedback: Feedback  # up to and including this round
    before: Ints  # the labels that the round started from

    def seen(self) -> Ints:
        """The clusters that the person saw. One that the round starts holds its examples."""
        rows = max([len(self.before), *(record.image + 1 for record in self.decisions.records)])
        labels = np.pad(
            self.before.clip(UNASSIGNED), (0, rows - len(self.before)), constant_values=UNASSIGNED
        )
        for cluster, (positives, _) in self.decisions.verdicts().items():
            if cluster not in self.before:
                labels[positives] = cluster
        return labels


class Replay:
    def __init__(self, feedback: Feedback) -> None:
        self.feedback = Feedback(stable_ids=feedback.stable_ids)
        self._labels: Ints = np.empty(0, np.int32)

    def leads_to(self, feedback: Feedback) -> bool:
        """False after an undo: what was kept is then void."""
        return feedback.history[: len(self.feedback.history)] == self.feedback.history

    def new_rounds(self, feedback: Feedback) -> Iterator[Moment]:
        own = self.feedback
        for decisions in feedback.history[len(own.history) :]:
            for moves in feedback.results[len(own.results) : len(own.history)]:
                self._labels = moves.applied_to(self._labels)
                own.results.append(moves)
            own.apply(decisions)
            yield Moment(decisions, own, self._labels)
