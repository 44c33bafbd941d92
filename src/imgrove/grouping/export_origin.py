"""Tells which grouping an edited export came from, and at which moment."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback
from imgrove.algorithms.clustering.moves import UNPLACED
from imgrove.base.arrays import Ints
from imgrove.exchange.exported import ExportedRow
from imgrove.grouping.state import State, with_arrivals
from imgrove.grouping.timeline import Timeline
from imgrove.grouping.tracker import Tracker

MANY_ROWS = 20  # if most of so many have other cluster ids, the export is another grouping's


class Exported(NamedTuple):
    """The grouping as it was when the export was written."""

    labels: Ints
    feedback: Feedback


def as_exported(tracker: Tracker, state: State, rows: list[ExportedRow]) -> Exported:
    """The moment of the journal that agrees with the most cells, and the latest of those."""
    images = np.array([row.image for row in rows])
    clusters = np.array([UNPLACED if row.cluster is None else row.cluster for row in rows])
    names = np.array([row.name for row in rows], object)
    marked = {row.image for row in rows if row.confirmed}
    listed = {*images.tolist()}

    def differences(labels: Ints, feedback: Feedback) -> int:
        ids, places = np.unique(labels, return_inverse=True)
        called = np.array([feedback.names.get(cluster) for cluster in ids.tolist()], object)
        confirmed = (feedback.pinned.keys() - feedback.accepted) & listed
        wrong = np.count_nonzero(labels != clusters) + np.count_nonzero(called[places] != names)
        return int(wrong) + len(confirmed ^ marked)

    best, fewest = None, differences(state.labels[images], state.feedback)
    timeline = Timeline()
    for round_ in tracker.contents.store.journal.read(tracker.uid)[:-1] if fewest else ():
        timeline.take([round_])
        labels = timeline.labels_of(len(state.labels))
        shown = np.where(labels[images] == UNPLACED, state.labels[images], labels[images])
        count = differences(shown, timeline.feedback)
        if count < fewest or (best and count == fewest):
            best, fewest = Exported(labels, timeline.feedback), count
    if not best:
        return Exported(state.labels, state.feedback)
    arrivals = state.members & (best.labels == UNPLACED)
    known = np.where(state.members, best.labels.clip(UNASSIGNED), UNASSIGNED)
    return best._replace(labels=with_arrivals(known, best.feedback, state.method, arrivals))


def is_another_groupings(tracker: Tracker, then: Exported, rows: list[ExportedRow]) -> bool:
    """If an export of another agrees better with the ids, or if few of many are ours."""

    def differing(labels: Ints) -> int:
        known = [row for row in rows if row.image < len(labels)]
        others = sum(row.cluster not in (None, labels[row.image]) for row in known)
        return others + len(rows) - len(known)

    count = differing(then.labels)
    if len(rows) >= MANY_ROWS and 2 * count > len(rows):
        return True
    exports = tracker.contents.store.exported_labels.of_others(tracker.uid)
    return count > 0 and any(differing(labels) < count for labels in exports)
