"""Makes any method's labels follow the person's decisions."""

import numpy as np

from imgrove.algorithms.clustering.feedback import UNASSIGNED, Feedback
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.base.arrays import Bools, Ints


def enforce(labels: Ints, feedback: Feedback) -> Ints:
    """A copy with pinned images at home, and those in a cluster that excludes them UNASSIGNED."""
    labels = labels.astype(np.int32)
    images, clusters = feedback.exclusions()
    labels[images[labels[images] == clusters]] = UNASSIGNED
    images, clusters = feedback.held()
    labels[images] = clusters
    return labels


def obey(labels: Ints, feedback: Feedback, positions: Positions, idle: Bools | None = None) -> Ints:
    """Like `enforce`, but an unassigned image joins the nearest cluster that may take it.

    The `idle` images stay unassigned.
    """
    labels, idle = enforce(labels, feedback), np.zeros(len(labels), bool) if idle is None else idle
    labels[idle] = UNASSIGNED
    strays = np.flatnonzero((labels == UNASSIGNED) & ~idle)
    if len(strays) and labels.max() != UNASSIGNED:
        outline = Outline.of(positions, labels)
        gaps = squared_distances(positions(strays), outline.clusters.means)
        for image, ranking in zip(strays.tolist(), outline.ids[gaps.argsort(axis=1)], strict=True):
            barred = feedback.excluded.get(image, ())
            labels[image] = next((c for c in ranking if c not in barred), UNASSIGNED)
    return labels
