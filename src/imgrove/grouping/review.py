"""Deals the cards that a person judges, and remembers what was shown."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Record
from imgrove.base import checks
from imgrove.base.arrays import Bools, Ints
from imgrove.base.notebooks import Shown, tiles
from imgrove.exchange.metadata.selection import selected
from imgrove.grouping.state import State
from imgrove.grouping.suspects import SuspectFinder
from imgrove.grouping.tracker import Tracker
from imgrove.search.copies.groups import redundant


class Card(NamedTuple):
    """Some `images` of one `cluster`, to be judged together."""

    cluster: int
    images: list[int]


class DrawnCard(Card):
    """A card that a notebook shows."""

    draw: Callable[[], str]

    def _repr_html_(self) -> str:
        return self.draw()

    def __reduce__(self) -> Any:
        return Card, tuple(self)


class CardFilter(NamedTuple):
    where: Any
    collapse: bool
    besides: Iterable[int] | None  # with these, the caller keeps track of what was shown


class Dealer:
    def __init__(self, tracker: Tracker, suspects: SuspectFinder) -> None:
        self._tracker, self._suspects = tracker, suspects
        self._shown: dict[int, set[int]] = {}  # by cluster, since the last round

    def review(self, clusters: int, images: int, among: CardFilter) -> list[Card]:
        clusters = checks.whole_number(clusters, "clusters", 1)
        images = checks.whole_number(images, "images", 1)
        state = self._tracker.editable()
        urgent = np.array([*state.feedback.conflicts, *self._suspects.for_review(state)], int)
        shown = self._shown.values() if among.besides is None else ()
        unseen = self._wanted(state, among) & (state.labels != UNASSIGNED)
        unseen[list(state.feedback.skipped.union(*shown))] = False
        cards = _next_cards(state, unseen, urgent, clusters, images)
        dealt = [self._deal(card, among) for card in cards if card.images]
        return Shown(dealt, lambda listed: "".join(map(self._html, listed)))

    def card(self, cluster: int, images: int, among: CardFilter) -> Card:
        """Skipped images come only when there are too few others."""
        state, images = self._tracker.editable(), checks.whole_number(images, "images", 1)
        unjudged = self._wanted(state, among) & ~state.feedback.judged(len(state.labels))
        cluster = state.cluster(cluster)
        fresh = unjudged.copy()
        fresh[list(state.feedback.skipped)] = False
        chosen = _choose(state, cluster, fresh, images)
        chosen += _choose(state, cluster, unjudged & ~fresh, images - len(chosen))
        return self._deal(Card(cluster, chosen), among)

    def skipped(self, records: tuple[Record, ...]) -> tuple[tuple[int, list[int]], ...]:
        """For each cluster shown since the last round, the images that `records` pass over."""
        judged = {record.image for record in records}
        return tuple((cluster, sorted(shown - judged)) for cluster, shown in self._shown.items())

    def forget(self) -> None:
        self._shown.clear()

    def _wanted(self, state: State, among: CardFilter) -> Bools:
        contents = self._tracker.contents
        wanted = selected(contents, among.where)
        left_out = checks.image_ids(() if among.besides is None else among.besides, len(wanted))
        wanted[left_out] = False
        if among.collapse:
            judged = np.flatnonzero(state.feedback.judged(len(wanted))).tolist()
            wanted = ~redundant(contents, judged + left_out, ~wanted)
        wanted[state.absent] = False
        return wanted

    def _deal(self, card: Card, among: CardFilter) -> Card:
        if among.besides is None:
            self._shown.setdefault(card.cluster, set()).update(card.images)
        drawn = DrawnCard(card.cluster, card.images)
        drawn.draw = lambda: self._html(card)
        return drawn

    def _html(self, card: Card) -> str:
        name = self._tracker.timeline().feedback.names.get(card.cluster, "")
        captions = ((image, str(image)) for image in card.images)
        return tiles(self._tracker.contents.thumbnail, captions, f"Cluster {card.cluster} {name}")


def _next_cards(
    state: State, unseen: Bools, urgent: Ints, clusters: int, images: int
) -> list[Card]:
    """The `urgent` images come first, in their order, even if they are judged."""
    pressing: dict[int, list[int]] = {}
    for image in urgent[unseen[urgent]][: clusters * images].tolist():
        pressing.setdefault(int(state.labels[image]), []).append(image)
    junk = state.feedback.junk
    cards = [
        Card(cluster, ids[:images]) for cluster, ids in pressing.items() if cluster not in junk
    ]
    fresh = unseen & ~state.feedback.judged(len(state.labels))
    if len(cards) < clusters and fresh.any():
        priorities = state.method.priorities(state.labels, state.feedback, fresh)
        ranked = np.argsort(-priorities, kind="stable").tolist()
        passed_over = junk | pressing.keys()
        worthwhile = [
            cluster for cluster in ranked if priorities[cluster] and cluster not in passed_over
        ]
        for cluster in worthwhile[: clusters - len(cards)]:
            cards.append(Card(cluster, _choose(state, cluster, fresh, images)))
    return cards[:clusters]


def _choose(state: State, cluster: int, allowed: Bools, count: int) -> list[int]:
    candidates = np.flatnonzero((state.labels == cluster) & allowed)
    if not (count := min(count, len(candidates))):
        return []
    return state.method.choose(state.labels, state.feedback, cluster, candidates, count).tolist()
