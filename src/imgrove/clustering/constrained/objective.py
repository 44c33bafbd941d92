"""Minimises the constrained objective over entries (the thesis's section 5.2.6).

    J = sum over entries of N(i) D(i, its centre)
      + sum over broken must-links of w N(i) N(j) D(i, j)
      + sum over broken cannot-links of w N(i) N(j) (Dmax - D(i, j))

Equation 5.1 has no N(i) in its first term. Its centres are weighted by count all the same,
and only with that factor does moving them never raise J.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from imgrove.arrays import Floats, Ints
from imgrove.numerics.compiled import kernel
from imgrove.numerics.distances import blocks, squared_distances, squared_norms
from imgrove.numerics.summaries import Summaries

MAX_ITERATIONS = 100


def diameter(points: Floats) -> float:
    """Dmax: the largest squared distance between two points."""
    parts = blocks(len(points), len(points))
    return max(float(squared_distances(points[part], points[part.start :]).max()) for part in parts)


def joining_costs(
    entries: Summaries, must: Ints, cannot: Ints, widest: float, weight: float
) -> sparse.csr_array:
    """Symmetric (m, m): what J gains when two entries share a cluster. Links are (links, 2)."""
    must, cannot = (np.unique(np.sort(links, axis=1), axis=0) for links in (must, cannot))
    must = must[must[:, 0] != must[:, 1]]
    a, b = np.concatenate([must, cannot]).T
    gaps = np.empty(len(a))
    for part in blocks(len(a), entries.means.shape[1]):
        gaps[part] = squared_norms(entries.means[a[part]] - entries.means[b[part]])
    # Splitting can put two entries farther apart than any two of the tree's.
    widest = gaps.max(initial=widest)
    costs = np.where(np.arange(len(a)) < len(must), -gaps, widest - gaps)
    costs *= weight * entries.counts[a] * entries.counts[b]
    upper = sparse.csr_array((costs, (a, b)), (len(entries.counts),) * 2)
    return upper + upper.T


def descend(
    entries: Summaries,
    costs: sparse.csr_array,
    labels: Ints,
    centres: Floats,
    rng: np.random.Generator,
) -> Iterator[tuple[Ints, Floats]]:
    """The labels and centres after each re-assignment and re-estimation, until nothing moves."""
    links = costs.indptr.astype(np.int64), costs.indices.astype(np.int64), costs.data
    for iteration in range(MAX_ITERATIONS):
        distortion = squared_distances(entries.means, centres) * entries.counts[:, None]
        previous, labels = labels, labels.astype(np.int64)
        while _reassign(distortion, *links, labels, rng.permutation(len(labels))):
            pass
        clusters = entries.pooled(labels, len(centres))
        centres = np.where(clusters.counts[:, None] > 0, clusters.means, centres)
        yield labels, centres
        if iteration and np.array_equal(labels, previous):
            return


@kernel
def _reassign(
    distortion: Floats, starts: Ints, partners: Ints, costs: Floats, labels: Ints, order: Ints
) -> int:
    """Move each entry in turn to its cheapest cluster (equation 5.3). Returns how many moved."""
    moved = 0
    for entry in order:
        totals, size = distortion[entry].copy(), distortion[entry, labels[entry]]
        for link in range(starts[entry], starts[entry + 1]):
            totals[labels[partners[link]]] += costs[link]
            size += abs(costs[link])
        best = totals.argmin()
        if totals[best] < totals[labels[entry]] - 1e-9 * size:  # so that rounding cannot cycle
            labels[entry] = best
            moved += 1
    return moved
