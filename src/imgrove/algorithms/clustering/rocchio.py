"""Method `rocchio`: k-means from centres that the latest round has moved (Lai, equation 4.13)."""

import numpy as np

from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.fixed_distance import MAX_ITERATIONS, FixedDistance
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.numerics.partition import Partition
from imgrove.base.arrays import Floats, Ints

ALPHA, BETA, GAMMA = 1.0, 0.75, 0.15  # the members, the relevant, and the irrelevant


def moved_centre(mean: Floats, relevant: Floats, irrelevant: Floats) -> Floats:
    """Divided by the sum of its weights, or the result would depend on where the origin is."""
    terms = [(ALPHA, mean[None]), (BETA, relevant), (-GAMMA, irrelevant)]
    weights, means = zip(*((w, rows.mean(axis=0)) for w, rows in terms if len(rows)), strict=True)
    return np.average(means, axis=0, weights=weights)


class Rocchio(FixedDistance):
    def _recluster(self, places: Ints, outline: Outline, feedback: Feedback) -> Ints:
        partition = Partition(self._vectors, np.ones(len(places)), outline.clusters.means)
        centres, verdicts = partition.means(places)[1].copy(), feedback.history[-1].verdicts()
        for place, cluster in enumerate(outline.ids.tolist()):
            relevant, irrelevant = (self._vectors[rows] for rows in verdicts.get(cluster, ([], [])))
            centres[place] = moved_centre(centres[place], relevant, irrelevant)
        for _ in range(MAX_ITERATIONS):
            previous, places = places, partition.nearest(centres)
            given, centres = centres, partition.means(places)[1]
            if np.array_equal(places, previous) and np.array_equal(given, centres):
                break
        return places
