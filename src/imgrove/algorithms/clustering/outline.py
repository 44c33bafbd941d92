"""Where clusters lie and how wide they are, at a cost that stops growing with their size."""

from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.summaries import Summaries, members_of, summarise
from imgrove.base.arrays import Bools, Floats, Ints, blocks, thinned

SAMPLE = 512  # the most images that stand for one cluster
PROTOTYPE_BUDGET, FEWEST_CANDIDATES = 1 << 20, 12  # distances in all; images of each cluster


def tally(labels: Ints, weights: Floats | Bools | None = None) -> np.ndarray:
    """(max id + 1,) the number, or the total weight, of each cluster's images."""
    return np.bincount(labels + 1, weights)[1:]


class Outline(NamedTuple):
    ids: Ints  # (k,) the clusters that have images, ascending
    samples: list[Ints]
    clusters: Summaries  # exact counts; means and scatters estimated from the samples

    @classmethod
    def of(cls, positions: Positions, labels: Ints) -> "Outline":
        members = members_of(labels, int(labels.max()) + 1)
        ids = np.flatnonzero([len(rows) for rows in members]).astype(np.int32)
        samples = [thinned(members[cluster], SAMPLE) for cluster in ids]
        counts = np.array([len(members[cluster]) for cluster in ids], float)
        means = np.empty((len(ids), positions(ids[:0]).shape[1]), np.float32)
        variances = np.empty(len(ids))
        for index, rows in enumerate(samples):
            whole = summarise(positions(rows), np.zeros(len(rows), int), 1)
            means[index], variances[index] = whole.means[0], whole.variances[0]
        return cls(ids, samples, Summaries(counts, means, variances * counts))

    def silhouettes(self, points: Floats, labels: Ints) -> Floats:
        return silhouettes(points, np.searchsorted(self.ids, labels), self.clusters)

    def prototypes(self, positions: Positions) -> list[int]:
        """Each cluster's sampled image with the highest silhouette. Many clusters sample fewer."""
        most = max(FEWEST_CANDIDATES, PROTOTYPE_BUDGET // len(self.ids) ** 2)
        candidates = [thinned(rows, most) for rows in self.samples]
        counts = [len(rows) for rows in candidates]
        owners = np.repeat(np.arange(len(counts)), counts)
        widths = silhouettes(positions(np.concatenate(candidates)), owners, self.clusters)
        shares = np.split(widths, np.cumsum(counts)[:-1])
        return [int(rows[share.argmax()]) for rows, share in zip(candidates, shares, strict=True)]

    def extremes(self, positions: Positions, cluster: int, images: Any, count: int) -> Ints:
        """The two ends of the images' silhouettes in a cluster: of 21, the best 11 and worst 10."""
        images = np.asarray(images)
        widths = self.silhouettes(positions(images), np.full(len(images), cluster))
        ranked = images[np.argsort(-widths, kind="stable")]
        return np.concatenate([ranked[: count - count // 2], ranked[len(ranked) - count // 2 :]])

    def plane(self) -> Floats:
        """(k, 2) the centres on their first two principal axes."""
        centred = self.clusters.means - self.clusters.means.mean(axis=0)
        left, lengths, _ = np.linalg.svd(centred, full_matrices=False)
        # An axis has no direction of its own. Fixing one keeps the map from flipping.
        axes = (left * lengths * np.where(left[0] < 0, -1, 1))[:, :2]
        return np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))


def silhouettes(points: Floats, labels: Ints, clusters: Summaries) -> Floats:
    """(n,) silhouette widths under squared distance, without any pair of points.

    A point's mean squared distance to a cluster is that to its mean, plus its variance.
    """
    widths = np.zeros(len(points), np.float32)
    if len(clusters.counts) < 2:
        return widths
    for part in blocks(len(points), max(points.shape[1], len(clusters.counts))):
        gaps = squared_distances(points[part], clusters.means) + clusters.variances
        rows, counts = np.arange(len(gaps)), clusters.counts[labels[part]]
        inside = gaps[rows, labels[part]] * counts / np.maximum(counts - 1, 1)  # without itself
        gaps[rows, labels[part]] = np.inf
        outside = gaps.min(axis=1)
        widths[part] = (counts > 1) * (outside - inside) / np.maximum(inside, outside).clip(1e-30)
    return widths
