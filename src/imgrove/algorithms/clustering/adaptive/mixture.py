"""The model: Gaussians with one shared, learned covariance, and one or more to a cluster."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import squared_norms
from imgrove.algorithms.numerics.metric import Metric
from imgrove.base.arrays import Floats, Ints


class Mixture(NamedTuple):
    """Clusters are numbered 0 to k - 1, and components are in the order of their clusters.

    A component's score at x is bias - |z - centre|²/2, where z is x whitened. Without the term
    in |z|², which all components share, that is x @ weights + offsets.
    """

    owners: Ints  # (components,) the cluster of each
    centres: Floats  # (components, d) whitened
    biases: Floats  # (components,)
    metric: Metric
    weights: Floats  # (d, components)
    offsets: Floats  # (components,)

    @classmethod
    def of(cls, owners: Ints, centres: Floats, biases: Floats, metric: Metric) -> "Mixture":
        centres = centres.astype(np.float32)
        offsets = (biases - squared_norms(centres) / 2).astype(np.float32)
        return cls(owners, centres, biases, metric, metric.whitening @ centres.T, offsets)

    def component_scores(self, points: Floats) -> Floats:
        scores = points @ self.weights
        scores += self.offsets
        return scores

    def scores(self, points: Floats) -> Floats:
        """(n, k) the score of each cluster's best component."""
        scores = self.component_scores(points)
        first = np.diff(self.owners, prepend=-1) > 0
        if first.all():
            return scores
        best = scores[:, first]
        for extra in np.flatnonzero(~first):
            column = best[:, self.owners[extra]]
            np.maximum(column, scores[:, extra], out=column)
        return best

    def chances(self, scores: Floats) -> Floats:
        """Probabilities from scores, along each row."""
        odds = scores - scores.max(axis=1, keepdims=True)
        odds /= np.float32(self.metric.temperature)
        np.exp(odds.clip(-60, out=odds), out=odds)  # denormal results would be very slow
        return odds / odds.sum(axis=1, keepdims=True)
