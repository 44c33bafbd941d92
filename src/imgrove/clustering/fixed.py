"""What the thesis's methods share: a fixed distance, and images chosen by silhouette."""

import numpy as np

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.feedback import Feedback
from imgrove.clustering.first import first_clusters
from imgrove.clustering.identity import keep_ids
from imgrove.clustering.outline import Outline, tally
from imgrove.clustering.protocol import Collection
from imgrove.numerics.distances import nearest_centre, squared_distances

MAX_ITERATIONS = 100


class FixedDistance:
    """A grouping method but for `_recluster`. It starts with k-means on the images."""

    def __init__(self, collection: Collection, *, seed: int) -> None:
        self._collection, self._vectors, self._seed = collection, collection.vectors, seed
        self._latest: tuple[Ints, Outline] | None = None

    def start(self, k: int | None) -> Ints:
        rng = np.random.default_rng(self._seed)
        return first_clusters(self._vectors, np.ones(len(self._vectors)), k, rng)

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        outline = self._outline(labels)
        places = np.where(labels < 0, -1, np.searchsorted(outline.ids, labels))
        labels_now = outline.ids[self._recluster(places, outline, feedback)]
        return keep_ids(labels_now, labels, feedback) if feedback.stable_ids else labels_now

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

    def _outline(self, labels: Ints) -> Outline:
        if self._latest is None or self._latest[0] is not labels:
            self._latest = labels, Outline.of(self.positions, labels)
        return self._latest[1]
