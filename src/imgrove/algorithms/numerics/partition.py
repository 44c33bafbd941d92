"""The two steps of k-means on many points, each redoing only what may have changed."""

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints, blocks


class Partition:
    """Weighted (n, d) points, and (k, d) centres that move a little at a time."""

    def __init__(self, points: Floats, weights: Floats, centres: Floats) -> None:
        self._points, self._weights, self._centres = points, weights, centres
        self._nearest = np.zeros(len(points), np.int64)
        self._lead = np.full(len(points), -1.0)  # at most: second distance less the first
        self._averaged = np.full(len(points), -1)
        self._counts, self._means = np.zeros(len(centres)), centres.astype(np.float32)

    def nearest(self, centres: Floats) -> Ints:
        """(n,) each point's nearest centre. One whose lead outlasts the moves keeps it."""
        moves = np.sqrt(squared_norms(centres - self._centres))
        self._lead -= moves[self._nearest] + moves.max()
        self._centres, unsure = centres, np.flatnonzero(self._lead <= 0)
        for part in blocks(len(unsure), 4 * max(centres.shape)):
            rows = unsure[part]
            gaps, each = squared_distances(self._points[rows], centres), np.arange(len(rows))
            self._nearest[rows] = best = gaps.argmin(axis=1)
            first, gaps[each, best] = gaps[each, best], np.inf
            self._lead[rows] = np.sqrt(gaps.min(axis=1)) - np.sqrt(first)
        return self._nearest.copy()

    def means(self, labels: Ints) -> tuple[Floats, Floats]:
        """Each cluster's weight and mean. An empty cluster keeps the mean that it last had."""
        moved, size = np.flatnonzero(labels != self._averaged), len(self._counts)
        points, weights = self._points, self._weights
        if len(moved) < len(labels):
            points, weights = points[moved], weights[moved]
        came = summarise(points, labels[moved], size, weights)
        went = summarise(points, self._averaged[moved], size, weights)
        counts = self._counts + came.counts - went.counts
        pull = came.counts[:, None] * (came.means - self._means)
        pull -= went.counts[:, None] * (went.means - self._means)
        filled = counts > 0
        self._means = self._means.copy()
        self._means[filled] += pull[filled] / counts[filled, None]
        self._counts, self._averaged = counts, labels.copy()
        return counts, self._means
