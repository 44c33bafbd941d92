"""Ward's hierarchy over weighted groups."""

from collections.abc import Iterator

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances, squared_distances_to
from imgrove.algorithms.numerics.summaries import Summaries, read_only
from imgrove.base.arrays import Floats, Ints


def ward_levels(groups: Summaries) -> Iterator[Ints]:
    """Each group's representative after every merge by Ward's rule, down to one.

    The larger side of a merge represents it. SciPy's linkage takes no counts.
    """
    counts, means = groups.counts.copy(), groups.means.copy()
    costs = _ward_costs(squared_distances(means, means), counts[:, None], counts)
    np.fill_diagonal(costs, np.inf)
    parents = np.arange(len(counts))
    for _ in range(len(counts) - 1):
        cheapest = divmod(int(costs.argmin()), len(counts))
        kept, gone = sorted(cheapest, key=lambda group: -counts[group])
        counts[kept] += counts[gone]
        means[kept] += counts[gone] / counts[kept] * (means[gone] - means[kept])
        parents = np.where(parents == gone, kept, parents)
        gaps = squared_distances_to(read_only(means), read_only(means[kept]))
        remain = parents == np.arange(len(counts))
        row = np.where(remain, _ward_costs(gaps, counts[kept], counts), np.inf)
        row[kept] = np.inf
        costs[kept] = costs[:, kept] = row
        costs[gone] = costs[:, gone] = np.inf
        yield parents


def _ward_costs(gaps: Floats, a: Floats, b: Floats) -> Floats:
    return gaps * a * b / (a + b)
