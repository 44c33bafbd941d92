"""A small random check that says how much of a grouping is right."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from imgrove.algorithms.clustering.accuracy import Estimate, estimate_accuracy
from imgrove.algorithms.clustering.feedback import UNASSIGNED, Decisions, Kind, Record
from imgrove.algorithms.clustering.restructurer import Change
from imgrove.base import checks
from imgrove.base.arrays import Bools
from imgrove.base.errors import InputError
from imgrove.exchange.metadata.selection import selected
from imgrove.grouping.review import Card
from imgrove.grouping.tracker import Tracker


class Audit:
    """Images drawn at random, whose answers estimate how much is right.

    Attributes:
        cards: The drawn images, by cluster. Drawing again gives the same until a round.
        version: Of the grouping that it was drawn from.
    """

    def __init__(self, tracker: Tracker, images: int, among: Bools | None = None) -> None:
        """An estimate for the images `among` is returned, but not kept as the whole grouping's."""
        state = tracker.state()
        self._tracker, self._is_whole = tracker, among is None
        self.version = state.version
        labels, counted = state.labels, state.members & (True if among is None else among)
        counted[state.absent] = False
        assigned = np.flatnonzero(counted & (labels != UNASSIGNED))
        pool = np.setdiff1d(assigned, state.feedback.confirmed())
        rng = np.random.default_rng([tracker.settings.seed, state.version])
        drawn = np.sort(rng.choice(pool, min(images, len(pool)), replace=False))
        self._estimate = partial(
            estimate_accuracy,
            images=max(1, int(counted.sum())),
            confirmed=len(assigned) - len(pool),
            pool=len(pool),
            drawn=len(drawn),
        )
        self.cards = [
            Card(cluster, drawn[labels[drawn] == cluster].tolist())
            for cluster in np.unique(labels[drawn]).tolist()
        ]

    def answer(self, right: Iterable[int] = (), wrong: Iterable[int] = ()) -> Estimate:
        """Confirm the `right` ids and exclude the `wrong` ones, as one round, and estimate.

        No other image moves, so the estimate holds for the labels as they then stand. The
        next correction learns from these answers too.
        """
        with self._tracker.editing() as state:
            if state.version != self.version:
                raise InputError("The grouping has changed since this audit was drawn. Draw anew.")
            right = checks.image_ids(right, len(state.labels))
            wrong = checks.image_ids(wrong, len(state.labels))
            homes = {image: card.cluster for card in self.cards for image in card.images}
            if strangers := sorted({*right, *wrong} - homes.keys()):
                raise InputError(f"Image {strangers[0]} is not part of this audit.")
            if both := sorted({*right} & {*wrong}):
                raise InputError(f"Image {both[0]} cannot be both right and wrong.")
            if homes and not right and not wrong:
                raise InputError("Mark the audit's images as right or wrong first.")
            records = [Record(image, homes[image], Kind.CONFIRMED) for image in right]
            records += [Record(image, homes[image], Kind.EXCLUDED) for image in wrong]
            decisions = Decisions(records=tuple(records))
            labels = state.obeyed(state.labels, state.feedback.after(decisions))
            estimate = self._estimate(right=len(right), wrong=len(wrong))
            found = estimate.value, estimate.low, estimate.high, estimate.audited
            self._tracker.commit(
                "audit", Change(labels, decisions), estimate=found if self._is_whole else ()
            )
        return estimate


def draw(tracker: Tracker, images: int, cluster: int | None, where: Any) -> Audit:
    state, among = tracker.editable(), None
    if cluster is not None or where is not None:
        among = selected(tracker.contents, where)
        among &= True if cluster is None else state.is_in(cluster)
    return Audit(tracker, checks.whole_number(images, "images", 1), among)


def estimates(tracker: Tracker) -> list[Estimate]:
    done, found = tracker.timeline().done, []
    for number, round_ in enumerate(done, 1):
        if round_.estimate:
            value, low, high, audited = round_.estimate
            found.append(Estimate(value, low, high, int(audited), rounds_since=len(done) - number))
    return found
