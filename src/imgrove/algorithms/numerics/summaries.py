"""Clustering features (CFs): the count, mean and scatter of groups of points."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints, Numbers


class Summaries(NamedTuple):
    """One CF for each of m groups. Scatter is the sum of squared deviations from the mean.

    The textbook triple (N, linear sum, square sum) holds the same facts, but cancels
    catastrophically when a radius is taken from it.
    """

    counts: Floats  # (m,)
    means: Floats  # (m, d) float32
    scatters: Floats  # (m,)

    @classmethod
    def of_points(cls, points: Floats) -> "Summaries":
        return cls(np.ones(len(points)), points, np.zeros(len(points)))

    @property
    def variances(self) -> Floats:
        """(m,) mean squared distance to the mean: the square of BIRCH's radius."""
        return self.scatters / np.maximum(self.counts, 1)

    def take(self, groups: Ints | slice) -> "Summaries":
        return Summaries(self.counts[groups], self.means[groups], self.scatters[groups])

    def pooled(self, labels: Ints, size: int) -> "Summaries":
        """The CFs of `size` unions of these groups."""
        counts, means, between = summarise(self.means, labels, size, self.counts)
        kept = labels >= 0
        within = np.bincount(labels[kept], self.scatters[kept], size)
        return Summaries(counts, means, between + within)


def summarise(points: Numbers, labels: Ints, size: int, weights: Floats | None = None) -> Summaries:
    """The CFs of groups 0 to size - 1 of (n, d) points. Negative labels are left out."""
    weights = np.ones(len(points)) if weights is None else weights
    return Summaries(
        *_summarise(read_only(points), labels.astype(np.int32), size, weights.astype(np.float64))
    )


def read_only(points: Numbers) -> np.ndarray:
    """A float32 or int8 view. Mapped and in-memory arrays then share one compiled kernel."""
    view = np.ascontiguousarray(points, np.int8 if points.dtype == np.int8 else np.float32).view()
    view.flags.writeable = False
    return view


@kernel
def _summarise(
    points: Floats, labels: Ints, size: int, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """One pass, with sums taken around each group's first point so that nothing cancels."""
    width = points.shape[1]
    counts, scatters = np.zeros(size), np.zeros(size)
    means = np.zeros((size, width), np.float32)
    sums = np.zeros((size, width))
    for row in range(len(points)):
        group, weight = labels[row], weights[row]
        if group < 0 or weight == 0:
            continue
        point, first, total = points[row], means[group], sums[group]
        if counts[group] == 0:
            for axis in range(width):
                first[axis] = point[axis]
        square = 0.0
        for axis in range(width):
            gap = np.float64(point[axis] - first[axis])
            total[axis] += weight * gap
            square += gap * gap
        counts[group] += weight
        scatters[group] += weight * square
    for group in range(size):
        if counts[group] > 0:
            for axis in range(width):
                shift = sums[group, axis] / counts[group]
                means[group, axis] += shift
                scatters[group] -= counts[group] * shift * shift
            scatters[group] = max(scatters[group], 0.0)
    return counts, means, scatters


def members_of(labels: Ints, size: int) -> list[Ints]:
    """The ascending rows of each of groups 0 to size - 1."""
    keys = labels.astype(np.int16) if size < 1 << 15 else labels  # short keys sort by radix
    order = np.argsort(keys, kind="stable")
    starts = np.searchsorted(keys[order], np.arange(size + 1))
    return [order[starts[group] : starts[group + 1]] for group in range(size)]
