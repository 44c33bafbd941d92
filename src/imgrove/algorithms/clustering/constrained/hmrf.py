"""Method `hmrf`: HMRF k-means (Basu et al.; Lai, section 4.2), which links single images."""

from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from imgrove.algorithms.clustering.constrained.method import Constrained
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.constrained.objective import diameter
from imgrove.algorithms.clustering.fixed_distance import FixedDistance
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.summaries import Summaries, summarise
from imgrove.base.arrays import Floats, Ints


def start_from_neighbourhoods(
    vectors: Floats, labels: Ints, centres: Floats, sets: Neighbourhoods
) -> tuple[Ints, Floats]:
    """Up to k neighbourhoods each take the place of a nearby centre, with their images.

    The thesis draws the other centres at random. Keeping them spares unjudged clusters.
    """
    group_of = sets.groups_of(sets.images)
    groups = summarise(vectors[sets.images], group_of, len(sets.names))
    chosen = np.flatnonzero((groups.counts > 1) | (sets.names >= 0))
    if not len(chosen):
        return labels, centres
    chosen = chosen[_farthest_first(groups.take(chosen), len(centres))]
    rows, places = linear_sum_assignment(squared_distances(groups.means[chosen], centres))
    labels, centres, place_of = labels.copy(), centres.copy(), np.full(len(sets.names), -1)
    centres[places], place_of[chosen[rows]] = groups.means[chosen[rows]], places
    labels[sets.images] = np.where(place_of[group_of] < 0, labels[sets.images], place_of[group_of])
    return labels, centres


def _farthest_first(groups: Summaries, k: int) -> list[int]:
    """The largest group, then always the one farthest from those chosen, weighted by size."""
    chosen, reach = [int(groups.counts.argmax())], np.zeros(len(groups.counts))
    while len(chosen) < min(k, len(reach)):
        gaps = squared_distances(groups.means, groups.means[chosen[-1:]])[:, 0]
        reach += gaps * groups.counts * groups.counts[chosen[-1]]
        reach[chosen[-1]] = -np.inf
        chosen.append(int(reach.argmax()))
    return chosen


class Hmrf(Constrained):
    start = FixedDistance.start

    def _entries(self, sets: Neighbourhoods, k: int) -> tuple[Summaries, Ints]:
        return Summaries.of_points(self._vectors), np.arange(len(self._vectors))

    def _starting_point(
        self, labels: Ints, centres: Floats, sets: Neighbourhoods
    ) -> tuple[Ints, Floats]:
        return start_from_neighbourhoods(self._vectors, labels, centres, sets)

    @cached_property
    def _widest(self) -> float:
        return diameter(self._vectors)
