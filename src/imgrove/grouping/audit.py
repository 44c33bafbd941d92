"""A small random check that says how much of a grouping is right."""

from collections.abc import Iterable

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools
from imgrove.clustering.accuracy import Estimate, estimate_accuracy
from imgrove.clustering.feedback import UNASSIGNED, Decisions, Kind, Record
from imgrove.clustering.restructuring import Change
from imgrove.errors import InputError
from imgrove.grouping.review import Card
from imgrove.grouping.tracker import Tracker


class Audit:
    """`cards` holds the drawn images by cluster. Drawing again gives the same until a round."""

    def __init__(self, tracker: Tracker, images: int, among: Bools | None = None) -> None:
        """An estimate for the images `among` is returned, but not kept as the whole grouping's."""
        self._tracker, self._is_whole = tracker, among is None
        self._state = state = tracker.state()
        self.version = state.version  # of the grouping that it was drawn from
        labels, counted = state.labels, state.members & (True if among is None else among)
        counted[state.absent] = False
        assigned = np.flatnonzero(counted & (labels != UNASSIGNED))
        pool = np.setdiff1d(assigned, state.feedback.confirmed())
        self._sizes = {
            "images": max(1, int(counted.sum())),
            "confirmed": len(assigned) - len(pool),
            "pool": len(pool),
            "drawn": min(images, len(pool)),
        }
        rng = np.random.default_rng([tracker.settings["seed"], state.version])
        drawn = np.sort(rng.choice(pool, self._sizes["drawn"], replace=False))
        self.cards = [
            Card(cluster, drawn[labels[drawn] == cluster].tolist())
            for cluster in np.unique(labels[drawn]).tolist()
        ]

    def answer(self, right: Iterable[int] = (), wrong: Iterable[int] = ()) -> Estimate:
        """Confirm and exclude these images, as one round, and estimate from them.

        No other image moves, so the estimate holds for the labels as they then stand. The
        next correction learns from these answers too.
        """
        with self._tracker.editing() as state:
            if state.version != self.version:
                raise InputError("The grouping has changed since this audit was drawn. Draw anew.")
            right, wrong = (checks.image_ids(ids, len(state.labels)) for ids in (right, wrong))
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
            estimate = estimate_accuracy(**self._sizes, right=len(right), wrong=len(wrong))
            self._tracker.commit(
                "audit", Change(labels, decisions), estimate=estimate[:4] if self._is_whole else ()
            )
        return estimate


def estimates(tracker: Tracker) -> list[Estimate]:
    done = tracker.timeline().done
    return [
        Estimate(value, low, high, int(audited), len(done) - 1 - number)
        for number, round_ in enumerate(done)
        if round_.estimate
        for value, low, high, audited in [round_.estimate]
    ]
