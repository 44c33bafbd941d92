"""Deals the cards that a person judges, and remembers what was shown."""

from typing import NamedTuple

import numpy as np

from imgrove.arrays import Bools, Ints
from imgrove.clustering.feedback import UNASSIGNED, Record
from imgrove.state import State


class Card(NamedTuple):
    cluster: int
    images: list[int]


class Reviewer:
    def __init__(self) -> None:
        self._shown: dict[int, set[int]] = {}  # by cluster, since the last round

    def review(self, state: State, clusters: int, images: int, hidden: Bools) -> list[Card]:
        fresh = ~state.feedback.judged(len(state.labels))
        fresh[list(state.feedback.skipped.union(*self._shown.values()))] = False
        if state.labels.max() == UNASSIGNED:
            return []
        priorities = state.method.priorities(state.labels, state.feedback, fresh)
        cards: list[Card] = []
        for cluster in np.argsort(-priorities, kind="stable").tolist():
            if len(cards) < clusters and priorities[cluster] and cluster not in state.feedback.junk:
                chosen = _choose(state, cluster, fresh & ~hidden, images)
                cards += [self._deal(cluster, chosen)] if chosen else []
        return cards

    def card(self, state: State, cluster: int, images: int, hidden: Bools) -> Card:
        """`hidden` includes the judged. Skipped images come only when there are too few others."""
        unjudged = ~hidden
        fresh = unjudged.copy()
        fresh[list(state.feedback.skipped)] = False
        chosen = _choose(state, cluster, fresh, images)
        chosen += _choose(state, cluster, unjudged & ~fresh, images - len(chosen))
        return self._deal(cluster, chosen)

    def skipped(self, records: tuple[Record, ...]) -> tuple[tuple[int, list[int]], ...]:
        """For each cluster shown since the last round, the images that `records` pass over."""
        judged = {record.image for record in records}
        return tuple((cluster, sorted(shown - judged)) for cluster, shown in self._shown.items())

    def forget(self) -> None:
        self._shown.clear()

    def _deal(self, cluster: int, images: list[int]) -> Card:
        self._shown.setdefault(cluster, set()).update(images)
        return Card(cluster, images)


def _choose(state: State, cluster: int, allowed: Bools, count: int) -> list[int]:
    members: Ints = np.flatnonzero(state.labels == cluster)
    candidates = members[allowed[members] & ~np.isin(members, state.absent)]
    if not (count := min(count, len(candidates))):
        return []
    return state.method.choose(state.labels, state.feedback, cluster, candidates, count).tolist()
