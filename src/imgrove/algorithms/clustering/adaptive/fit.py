"""Fits the mixture to the person's examples and to the structure of the unjudged images."""

import numpy as np

from imgrove.algorithms.clustering.adaptive.evidence import BARRED, Evidence
from imgrove.algorithms.clustering.adaptive.mixture import Mixture
from imgrove.algorithms.numerics.bisection import bisect
from imgrove.algorithms.numerics.distances import nearest_centre
from imgrove.algorithms.numerics.metric import Metric, learn_metric
from imgrove.algorithms.numerics.summaries import Summaries, members_of, summarise
from imgrove.base.arrays import Floats, Ints

MODE_SHARE = 0.3  # examples form two modes if this share of their scatter lies between them
MIN_MODE, MAX_MODES = 3, 8
# The most examples that a cluster's unjudged members count as. Labels from before a round may
# follow quite another idea of likeness, so they get almost no say.
TRUST_IN_OLD_LABELS, TRUST_IN_OWN_LABELS = 2.0, 100.0
SHARPENING_STEPS = 3
DAMPING = 10.0  # in examples


def describe(evidence: Evidence) -> Mixture:
    """The mixture that fits the labels as they are."""
    return _Fit(evidence).mixture(TRUST_IN_OWN_LABELS)


def learn(evidence: Evidence) -> Mixture:
    """The mixture to label by: the examples relabel the sample, and then both place the centres."""
    fit, sample = _Fit(evidence), evidence.sample
    scores = fit.mixture(TRUST_IN_OLD_LABELS).component_scores(sample.points)
    evidence.bar(scores, sample.images, fit.owners)
    fit.found = summarise(sample.points, scores.argmax(axis=1), len(fit.owners), sample.weights)
    return fit.sharpened(fit.mixture(TRUST_IN_OWN_LABELS))


class _Fit:
    """The components, what is `given` and what was `found` of each, and the metric."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, examples, sample = evidence, evidence.examples, evidence.sample
        self.owners, self.modes = _find_modes(examples.points, examples.clusters, evidence.clusters)
        owners = self.owners
        self.given: Summaries = summarise(examples.points, self.modes, len(owners))

        modes = np.searchsorted(owners, sample.clusters)
        for cluster in np.unique(owners[1:][np.diff(owners) == 0]):
            rows = np.flatnonzero(sample.clusters == cluster)
            modes[rows] += nearest_centre(sample.points[rows], self.given.means[owners == cluster])
        self.found: Summaries = summarise(sample.points, modes, len(owners), sample.weights)

        scatter = self.found.scatters.sum() + self.given.scatters.sum()
        values = (self.found.counts.sum() + self.given.counts.sum()) * sample.points.shape[1]
        # Anchors come from the model's own labels, so they say where a cluster is but not why.
        self.seen, self.seen_modes = examples.points[evidence.seen], self.modes[evidence.seen]
        self.metric: Metric = learn_metric(self.seen, self.seen_modes, max(scatter / values, 1e-4))

    def mixture(self, trust: float) -> Mixture:
        given, found = self.given, self.found
        support = np.where(given.counts > 0, np.minimum(found.counts, trust), found.counts)
        total = given.counts + support
        share = (support / np.maximum(total, 1e-9))[:, None].astype(np.float32)
        centres = (given.means + share * (found.means - given.means)) @ self.metric.whitening
        biases = np.log1p(given.counts + found.counts)
        # Noise in a few examples adds about d·n/total² to every squared distance from their
        # centre. Half is given back, or untouched clusters would win every close call.
        biases += centres.shape[1] / 4 * given.counts / np.maximum(total, DAMPING) ** 2
        biases[total == 0] = BARRED / 2
        return Mixture.of(self.owners, centres, biases, self.metric)

    def sharpened(self, mixture: Mixture) -> Mixture:
        """Climb the likelihood of the decisions, which moves centres only where they are wrong.

        This is how exclusions teach: their target is the model's own choice among the rest.
        """
        evidence, known = self.evidence, len(self.seen)
        points = np.concatenate([self.seen, evidence.rejected_points])
        whitened: Floats = points @ self.metric.whitening
        for _ in range(SHARPENING_STEPS):
            scores = mixture.component_scores(points)
            errors = -mixture.chances(scores)
            errors[np.arange(known), self.seen_modes] += 1
            evidence.bar(scores[known:], evidence.rejected, self.owners)
            errors[known:] += mixture.chances(scores[known:])
            pull = errors.T @ whitened - errors.sum(axis=0)[:, None] * mixture.centres
            inertia = self.given.counts + np.abs(errors).sum(axis=0) + DAMPING
            centres = mixture.centres + pull / inertia[:, None]
            mixture = Mixture.of(self.owners, centres, mixture.biases, self.metric)
        return mixture


def _find_modes(points: Floats, clusters: Ints, k: int) -> tuple[Ints, Ints]:
    """The cluster of each component, and the component of each example.

    One Gaussian to a cluster generalises best, so there are more only where the examples
    plainly fall apart, as after a merge of unlike clusters.
    """
    owners: list[int] = []
    modes = np.empty(len(points), np.int64)
    for cluster, rows in enumerate(members_of(clusters, k)):
        pending, count = [rows], 1
        while pending:
            part = pending.pop(0)
            if len(part) >= 2 * MIN_MODE and count < MAX_MODES:
                sides, share = bisect(points[part])
                smaller = min(sides.sum(), (~sides).sum())
                # Some cut has a share of 1/(n - 1) among any n points.
                if share > MODE_SHARE + 1 / len(part) and smaller >= MIN_MODE:
                    pending += [part[sides], part[~sides]]
                    count += 1
                    continue
            modes[part] = len(owners)
            owners.append(cluster)
    return np.array(owners), modes
