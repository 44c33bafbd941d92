"""The first clustering, before any correction."""

import numpy as np

from imgrove.algorithms.clustering.hierarchy import ward_levels
from imgrove.algorithms.clustering.outline import silhouettes
from imgrove.algorithms.numerics.kmeans import kmeans
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints, thinned

RESTART_BUDGET = 4e8  # points × clusters × dimensions, over all restarts
MAX_CHOSEN_K = 100
CLEAR_SILHOUETTE = 0.5


def first_clusters(
    points: Floats, weights: Floats, k: int | None, rng: np.random.Generator
) -> Ints:
    """(n,) labels from 0 up, by weighted k-means. Without k, it is chosen by silhouette."""
    k = k or _choose_k(points, weights, rng)
    restarts = int(np.clip(RESTART_BUDGET / (points.size * k), 1, 10))
    return kmeans(points, k, rng, weights=weights, restarts=restarts)


def _choose_k(points: Floats, weights: Floats, rng: np.random.Generator) -> int:
    most = int(np.clip(np.sqrt(weights.sum()), 2, MAX_CHOSEN_K))
    labels = kmeans(points, 2 * most, rng, weights=weights, iterations=10)
    groups = summarise(points, labels, int(labels.max()) + 1, weights)
    rows, widths = thinned(np.arange(len(points)), 2048), {1: 0.0}
    for parents in ward_levels(groups):
        ids, level = np.unique(parents, return_inverse=True)
        if 1 < len(ids) <= most:
            each = silhouettes(points[rows], level[labels[rows]], groups.pooled(level, len(ids)))
            widths[len(ids)] = float(np.average(each, weights=weights[rows]))
    best = max(widths, key=widths.__getitem__)
    if widths[best] >= CLEAR_SILHOUETTE:
        return best
    # Without clear gaps the silhouette favours two or three clusters, which sort next to nothing.
    return max(widths, key=lambda k: widths[k] * np.log1p(k))
