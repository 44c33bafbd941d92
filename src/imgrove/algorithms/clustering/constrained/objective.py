"""Minimises the constrained objective over entries (Lai, section 5.2.6).

    J = sum over entries of N(i) D(i, its centre)
      + sum over broken must-links of w N(i) N(j) D(i, j)
      + sum over broken cannot-links of w N(i) N(j) (Dmax - D(i, j))

Equation 5.1 has no N(i) in its first term. Its centres are weighted by count all the same,
and only with that factor does moving them never raise J. With one image in each entry, J is
the objective of HMRF k-means (equation 4.23).
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from imgrove.algorithms.clustering.constrained.penalties import Penalties, move
from imgrove.algorithms.clustering.fixed_distance import MAX_ITERATIONS
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.partition import Partition
from imgrove.algorithms.numerics.summaries import Summaries
from imgrove.base.arrays import Floats, Ints, blocks


def diameter(points: Floats, most: int = 8192) -> float:
    """Dmax: the largest squared distance among the `most` points farthest from the mean."""
    if len(points) > most:
        mean = points.mean(axis=0, keepdims=True)
        reach = [squared_distances(points[part], mean) for part in blocks(*points.shape)]
        points = points[np.argpartition(np.concatenate(reach)[:, 0], -most)[-most:]]
    parts = blocks(len(points), len(points))
    return max(float(squared_distances(points[part], points[part.start :]).max()) for part in parts)


def descend(
    entries: Summaries,
    penalties: Penalties,
    labels: Ints,
    centres: Floats,
    rng: np.random.Generator,
) -> Iterator[tuple[Ints, Floats]]:
    """The labels and centres after each re-assignment and re-estimation, until nothing moves."""
    partition = Partition(entries.means, entries.counts, centres)
    linked = labels[penalties.entries].astype(np.int64)
    table = penalties.table(linked, len(centres))
    for iteration in range(MAX_ITERATIONS):
        distortion = squared_distances(penalties.means, centres)
        for _ in range(MAX_ITERATIONS):
            if not _reassign(penalties, table, distortion, linked, rng.permutation(len(linked))):
                break
        previous, labels = labels, partition.nearest(centres)
        labels[penalties.entries] = linked
        centres = partition.means(labels)[1]
        yield labels, centres
        if iteration and np.array_equal(labels, previous):
            return


def settle(
    entries: Summaries,
    penalties: Penalties,
    labels: Ints,
    centres: Floats,
    rng: np.random.Generator,
) -> tuple[Ints, Floats]:
    return deque(descend(entries, penalties, labels, centres, rng), maxlen=1)[0]


def objective(entries: Summaries, penalties: Penalties, labels: Ints) -> float:
    """J, but for a constant."""
    k, linked = int(labels.max()) + 1, labels[penalties.entries].astype(np.int64)
    shared = penalties.table(linked, k)[np.arange(len(linked)), linked].sum() / 2
    return float(entries.pooled(labels, k).scatters.sum() + shared)


@kernel
def _reassign(
    penalties: Penalties, table: Floats, distortion: Floats, labels: Ints, order: Ints
) -> int:
    """Move each entry in turn to its cheapest cluster (equation 5.3). Returns how many moved."""
    moved = 0
    for entry in order:
        count, old = penalties.counts[entry], labels[entry]
        best, least = old, count * distortion[entry, old] + table[entry, old]
        least -= 1e-9 * abs(least)  # so that rounding moves nothing
        for cluster in range(table.shape[1]):
            cost = count * distortion[entry, cluster] + table[entry, cluster]
            if cost < least:
                best, least = cluster, cost
        if best != old:
            move(penalties, table, entry, old, best)
            labels[entry] = best
            moved += 1
    return moved
