"""Which clusters and images would teach the model most."""

import numpy as np

from imgrove.algorithms.clustering.adaptive.evidence import BARRED, Evidence
from imgrove.algorithms.clustering.adaptive.mixture import Mixture
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.base.arrays import Floats, Ints, thinned


def cluster_worth(evidence: Evidence, mixture: Mixture, sizes: Floats, fresh: Floats) -> Floats:
    """(k,) the unseen images likely to be wrong, falling steeply as a cluster gets seen."""
    sample, k = evidence.sample, evidence.clusters
    rows = thinned(np.arange(len(sample.images)), max(4096, 16 * k))
    chances = mixture.chances(mixture.scores(sample.points[rows]))
    labels = sample.clusters[rows]
    wrong = np.bincount(labels, 1 - chances[np.arange(len(rows)), labels], k)
    doubt = (wrong + 0.5) / (np.bincount(labels, minlength=k) + 1)
    return fresh * doubt / (1 + (sizes - fresh) / 10) ** 3


def telling_rows(
    points: Floats, mixture: Mixture, cluster: int, count: int, *, has_examples: bool
) -> Ints:
    """A varied `count` of a cluster's closest calls, the surest first.

    Until a cluster has examples, the person must also see what it is, so the choice is wider.
    """
    scores = mixture.scores(points)
    margins = scores[:, cluster].copy()
    scores[:, cluster] = BARRED
    margins -= scores.max(axis=1)
    depth = 2 * count if has_examples else max(2 * count, len(points) // 2)
    pool = np.argsort(margins, kind="stable")[:depth]
    pool = thinned(pool, max(256, count))
    chosen = pool[_representatives(points[pool] @ mixture.metric.whitening, count)]
    return chosen[np.argsort(-margins[chosen], kind="stable")]


def _representatives(points: Floats, count: int) -> Ints:
    """Rows that together lie closest to all the points, picked greedily. Copies come last."""
    if count >= len(points):
        return np.arange(len(points))
    gaps = squared_distances(points, points)
    covered = np.full(len(points), gaps.max() + 1)
    chosen: list[int] = []
    for _ in range(count):
        costs = np.minimum(gaps, covered).sum(axis=1)
        costs[chosen] = np.inf
        chosen.append(int(costs.argmin()))
        covered = np.minimum(covered, gaps[chosen[-1]])
    return np.array(chosen)
