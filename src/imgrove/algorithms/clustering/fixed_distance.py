"""What the thesis's methods share: a fixed distance, and images chosen by silhouette."""

from functools import partial

import numpy as np

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.first_clusters import first_clusters
from imgrove.algorithms.clustering.outline import Outline, tally
from imgrove.algorithms.collection import Collection
from imgrove.algorithms.numerics.distances import nearest_centre, squared_distances
from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.base.memo import Memo

MAX_ITERATIONS = 100


class FixedDistance:
    """A grouping method but for `_recluster`. It starts with k-means on the images."""

    def __init__(self, collection: Collection, *, seed: int) -> None:
        self._collection, self._vectors, self._seed = collection, collection.vectors, seed
        self._outline = Memo(partial(Outline.of, self._vectors.__getitem__))

    def start(self, k: int | None) -> Ints:
        rng = np.random.default_rng(self._seed)
        return first_clusters(self._vectors, np.ones(len(self._vectors)), k, rng)

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        return keep_ids(self.recluster(labels, feedback), labels, feedback)

    def recluster(self, labels: Ints, feedback: Feedback) -> Ints:
        """As in the thesis, where a cluster's id may pass to another."""
        outline = self._outline(labels)
        places = np.where(labels < 0, -1, np.searchsorted(outline.ids, labels))
        return outline.ids[self._recluster(places, outline, feedback)]

    def place(self, labels: Ints, feedback: Feedback, images: Ints) -> Ints:
        outline = self._outline(labels)
        return outline.ids[nearest_centre(self._vectors[images], outline.clusters.means)]

    def affinities(self, labels: Ints, feedback: Feedback, images: Ints) -> tuple[Ints, Floats]:
        outline = self._outline(labels)
        return outline.ids, -squared_distances(self._vectors[images], outline.clusters.means)

    def positions(self, images: Ints) -> Floats:
        return self._vectors[images]

    def likeness(self, labels: Ints, feedback: Feedback) -> None:
        """Its distance is fixed."""

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """The silhouette, moved to the range 0 to 1. It ranks images; it is no probability."""
        return (1 + self._outline(labels).silhouettes(self._vectors, labels)) / 2

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        """The thesis leaves this to the person. Large clusters that were seen little come first."""
        return tally(labels, fresh) / (1 + tally(labels, ~fresh) / 21) ** 2

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        return self._outline(labels).extremes(self.positions, cluster, candidates, count)

    def _recluster(self, places: Ints, outline: Outline, feedback: Feedback) -> Ints:
        """(n,) new labels. These and `places` count the outline's clusters from 0 up."""
        raise NotImplementedError


def keep_ids(labels: Ints, before: Ints, feedback: Feedback) -> Ints:
    """Permute the ids in `labels` to agree best with the examples, then with `before`."""
    from scipy.optimize import linear_sum_assignment

    size = int(max(labels.max(), before.max())) + 1
    votes = (before >= 0).astype(float)
    votes[feedback.examples()[0]] = len(labels)
    cells = labels.astype(np.int64) * size + before.clip(0)
    agreement = np.bincount(cells, votes, size * size).reshape(size, size)
    ids = np.flatnonzero(agreement.any(axis=0) | agreement.any(axis=1))
    rows, columns = linear_sum_assignment(agreement[np.ix_(ids, ids)], maximize=True)
    renamed = np.arange(size, dtype=np.int32)
    renamed[ids[rows]] = ids[columns]
    return renamed[labels]
