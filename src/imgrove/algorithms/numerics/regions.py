"""Joins neighbouring regions that are alike. A label image numbers its regions from 0 up."""

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distance
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints


def renumbered(labels: Ints) -> Ints:
    return (np.cumsum(np.bincount(labels.ravel()) > 0, dtype=np.int32) - 1)[labels]


def merge_alike(labels: Ints, means: Floats, limit: float, most: int) -> Ints:
    """Join the closest neighbours while they lie within `limit`, and then until `most` are left.

    `means` is (regions, d). Beyond the limit, small regions go first.
    """
    touching = np.zeros((len(means),) * 2, bool)
    touching[labels[1:], labels[:-1]] = touching[labels[:, 1:], labels[:, :-1]] = True
    edges = np.argwhere(np.triu(touching | touching.T, 1)).copy()
    sizes = np.bincount(labels.ravel()).astype(float)
    root = _merge(np.array(means, np.float32), sizes, edges, float(limit**2), most)
    return renumbered(root[labels])


@kernel
def _merge(means: Floats, sizes: Floats, edges: Ints, limit: float, most: int) -> Ints:
    root, costs, kept, lost = np.arange(len(sizes)), np.empty(len(edges)), -1, -1
    for left in range(len(sizes), 1, -1):
        best = 0
        for edge in range(len(edges)):
            a, b = root[edges[edge, 0]], root[edges[edge, 1]]
            if a == b:
                costs[edge] = np.inf
            elif kept < 0 or kept in (a, b):
                costs[edge] = gap = squared_distance(means[a], means[b])
                if gap >= limit:  # Ward's cost, after all that are within the limit
                    costs[edge] = limit + gap * sizes[a] * sizes[b] / (sizes[a] + sizes[b])
            if costs[edge] < costs[best]:
                best = edge
        if costs[best] >= limit and left <= most:
            break
        kept, lost = root[edges[best, 0]], root[edges[best, 1]]
        sizes[kept] += sizes[lost]
        share = np.float32(sizes[lost] / sizes[kept])
        for axis in range(means.shape[1]):
            means[kept, axis] += share * (means[lost, axis] - means[kept, axis])
        for region in range(len(root)):
            if root[region] == lost:
                root[region] = kept
    return root
