"""The hinted images whose labels are probably wrong."""

import warnings

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Kind
from imgrove.algorithms.clustering.suspicion import Suspects, suspects_among
from imgrove.base import checks
from imgrove.base.arrays import Ints
from imgrove.base.memo import Memo
from imgrove.grouping.state import State
from imgrove.grouping.tracker import Tracker

NO_HINTS = (
    "There are no hints to suspect: the grouping did not start from labels, or they were trusted. "
    "Cluster with --hints, and without --trust."
)
REVIEWED_ROUNDS = 10  # so many rounds are reviewed by one ranking of the hints


class SuspectFinder:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._ranking = tracker, Memo(_rank)
        self._ranked: State | None = None  # what the latest ranking was made from

    def has_hints(self) -> bool:
        start = self._tracker.timeline().done[0].decisions
        return any(record.kind is Kind.HINT for record in start.records)

    def listed(self, count: int | None) -> Ints:
        if not self.has_hints():
            warnings.warn(NO_HINTS, stacklevel=3)
        suspects = self._open(self._tracker.state())
        if count is None:
            return suspects.images[suspects.disputed]
        return suspects.images[: checks.whole_number(count, "count")]

    def second_opinions(self) -> dict[int, tuple[int, float]]:
        suspects = self._open(self._tracker.state())
        opinions = zip(suspects.suggestions.tolist(), suspects.chances.tolist(), strict=True)
        return dict(zip(suspects.images.tolist(), opinions, strict=True))

    def for_review(self, state: State) -> Ints:
        suspects = self._open(state, stale_rounds=REVIEWED_ROUNDS)
        return suspects.images[suspects.disputed]

    def _open(self, state: State, stale_rounds: int = 0) -> Suspects:
        """Among the hinted images that are there, and not yet judged."""
        hinted = np.zeros(len(state.labels), bool)
        hinted[list(state.feedback.hints)] = True
        hinted &= state.visible_labels() != UNASSIGNED
        if not hinted.any():
            return Suspects.without_evidence(np.empty(0, int), np.empty(0, int))
        if not (self._ranked and state.follows(self._ranked, within=stale_rounds)):
            self._ranked = state
        ranking = self._ranking(self._ranked)
        return ranking.take(hinted[ranking.images])


def _rank(state: State) -> Suspects:
    held, _ = state.feedback.held()
    held = np.sort(held[state.labels[held] != UNASSIGNED])
    return suspects_among(state.method.positions, held, state.labels[held])
