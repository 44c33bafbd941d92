"""Deals the cards that a person judges, and remembers what was shown."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from imgrove.arrays import Bools, Ints
from imgrove.clustering.feedback import UNASSIGNED, Record
from imgrove.grouping.state import State


class Card(NamedTuple):
    cluster: int
    images: list[int]


class DrawnCard(Card):
    """A card that a notebook shows."""

    draw: Callable[[], str]

    def _repr_html_(self) -> str:
        return self.draw()

    def __reduce__(self) -> Any:
        return Card, tuple(self)


class Reviewer:
    def __init__(self) -> None:
        self._shown: dict[int, set[int]] = {}  # by cluster, since the last round

    def review(
        self, state: State, clusters: int, images: int, wanted: Bools, urgent: Ints
    ) -> list[Card]:
        """Of the `wanted` images. The `urgent` ones come first, in their order, even if judged."""
        unseen = wanted & (state.labels != UNASSIGNED)
        unseen[[*state.absent, *state.feedback.skipped.union(*self._shown.values())]] = False
        first: dict[int, list[int]] = {}
        for image in urgent[unseen[urgent]][: clusters * images].tolist():
            first.setdefault(int(state.labels[image]), []).append(image)
        junk = state.feedback.junk
        cards = [Card(c, own[:images]) for c, own in first.items() if c not in junk][:clusters]
        fresh = unseen & ~state.feedback.judged(len(state.labels))
        if len(cards) < clusters and fresh.any():
            priorities = state.method.priorities(state.labels, state.feedback, fresh)
            for cluster in np.argsort(-priorities, kind="stable").tolist():
                if len(cards) < clusters and priorities[cluster] and cluster not in {*junk, *first}:
                    cards += [Card(cluster, _choose(state, cluster, fresh, images))]
        return [self._deal(*card) for card in cards if card.images]

    def card(self, state: State, cluster: int, images: int, wanted: Bools) -> Card:
        """Skipped images come only when there are too few others."""
        unjudged = wanted & ~state.feedback.judged(len(state.labels))
        unjudged[state.absent] = False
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
    candidates = np.flatnonzero((state.labels == cluster) & allowed)
    if not (count := min(count, len(candidates))):
        return []
    return state.method.choose(state.labels, state.feedback, cluster, candidates, count).tolist()
