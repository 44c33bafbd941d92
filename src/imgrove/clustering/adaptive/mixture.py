"""The model: Gaussians with one shared, learned covariance, and one or more to a cluster."""

from typing import NamedTuple

import numpy as np

from imgrove.arrays import Floats, Ints
from imgrove.clustering.adaptive.evidence import BARRED, Evidence
from imgrove.numerics.bisection import bisect
from imgrove.numerics.distances import nearest_centre
from imgrove.numerics.metric import Metric, learn_metric
from imgrove.numerics.summaries import members_of, summarise

MODE_SHARE = 0.3  # examples form two modes if this share of their scatter lies between them
MIN_MODE, MAX_MODES = 3, 8
# How many examples the unjudged members of a claimed cluster count as: first under the labels
# from before the round, then under the model's own.
TRUST = (2.0, 10.0)
NOISE = 1.0
DOUBTED = 1.0


class Mixture(NamedTuple):
    """Clusters are numbered 0 to k - 1, and components are in the order of their clusters."""

    owners: Ints  # (components,)
    means: Floats  # (components, d)
    weights: Floats  # (d, components)
    offsets: Floats  # (components,)
    metric: Metric

    def component_scores(self, points: Floats) -> Floats:
        scores = points @ self.weights
        scores += self.offsets
        return scores

    def scores(self, points: Floats) -> Floats:
        """(n, k) log-likelihood under each cluster's best component, up to a term for each point."""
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
        """(n, k) calibrated probabilities."""
        odds = scores - scores.max(axis=1, keepdims=True)
        odds /= np.float32(self.metric.temperature)
        np.exp(odds.clip(-60, out=odds), out=odds)  # denormal results are very slow
        return odds / odds.sum(axis=1, keepdims=True)


def fit_mixture(evidence: Evidence, *, refine: bool) -> Mixture:
    """Fit to the examples and the labelled sample. `refine` adds a step of self-training."""
    examples, sample = evidence.examples, evidence.sample
    owners, example_modes = _find_modes(examples.points, examples.clusters, evidence.clusters)
    given = summarise(examples.points, example_modes, len(owners))
    claimed = given.counts > 0

    modes = np.searchsorted(owners, sample.clusters)
    for cluster in np.unique(owners[1:][np.diff(owners) == 0]):
        rows = np.flatnonzero(sample.clusters == cluster)
        modes[rows] += nearest_centre(sample.points[rows], given.means[owners == cluster])
    found = summarise(sample.points, modes, len(owners), sample.weights)
    variance = (found.scatters.sum() + given.scatters.sum()) / (
        found.counts.sum() + given.counts.sum()
    )
    width = sample.points.shape[1]
    metric = learn_metric(examples.points, example_modes, max(variance / width, 1e-6))

    def mixture(trust: float) -> Mixture:
        support = np.where(claimed, np.minimum(found.counts, trust), found.counts)
        total = given.counts + support
        share = (support / np.maximum(total, 1e-9))[:, None].astype(np.float32)
        means = given.means + share * (found.means - given.means)
        whitened = means @ metric.whitening
        offsets = np.log1p(given.counts + found.counts) - (whitened**2).sum(axis=1) / 2
        # A mean of few examples is off by noise, which adds to every image's distance from it.
        offsets += claimed * NOISE * width / 2 * given.counts / np.maximum(total, 10) ** 2
        offsets[total == 0] = BARRED / 2
        weights = metric.whitening @ whitened.T
        return Mixture(owners, means, weights, offsets.astype(np.float32), metric)

    if refine:
        scores = mixture(TRUST[0]).component_scores(sample.points)
        evidence.bar(scores, sample.images, owners)
        found = summarise(sample.points, scores.argmax(axis=1), len(owners), sample.weights)
    return mixture(TRUST[1])


def _find_modes(points: Floats, clusters: Ints, k: int) -> tuple[Ints, Ints]:
    """The cluster of each component, and the component of each example.

    One Gaussian to a cluster generalises best, so there are more only where the examples
    plainly fall apart, as after a merge of unlike clusters.
    """
    owners: list[int] = []
    modes = np.empty(len(points), np.int64)
    for cluster, rows in enumerate(members_of(clusters, k)):
        pending, first = [rows], len(owners)
        while pending:
            part = pending.pop(0)
            if len(part) >= 2 * MIN_MODE and len(owners) - first + len(pending) + 1 < MAX_MODES:
                sides, share = bisect(points[part])
                # Any n points share at least 1/(n - 1) with some cut.
                if (
                    share > MODE_SHARE + 1 / len(part)
                    and min(sides.sum(), (~sides).sum()) >= MIN_MODE
                ):
                    pending += [part[sides], part[~sides]]
                    continue
            modes[part] = len(owners)
            owners.append(cluster)
    return np.array(owners), modes
