"""The exact transportation problem, for small dense costs, by the network simplex method.

A plan is a tree. Nodes 0 to n - 1 are the sources and the rest the sinks, and each node holds
its parent and the flow between them.
"""

import numpy as np

from imgrove.algorithms.numerics.kernels import inlined, kernel
from imgrove.base.arrays import Floats, Ints

# Added to each supply, so that no part of the sources exactly fills a part of the sinks.
# No flow in the tree is then zero, and ties cannot make the method cycle.
NUDGE = 1.2345678912e-12
PRICED_ROWS = 4  # rows of costs searched for the best edge before one is taken


@kernel
def transport(costs: Floats, supply: Floats, demand: Floats, last_row: Floats) -> float:
    """The least cost of carrying (n,) positive supplies to (m,) demands of the same total.

    `last_row` is filled with what each sink gets from the last source.
    """
    n, m = costs.shape
    parent, flow = np.full(n + m, -1), np.empty(n + m)
    prices, marks, stack = np.zeros(n + m), np.zeros(n + m, np.int64), np.empty(n + m, np.int64)
    _greedy_plan(costs, supply, demand, parent, flow)
    row, tolerance = 0, 1e-12 * costs.max()
    for pivot in range(1, 100 * n * m + 2):
        _price(costs, parent, prices, marks, 2 * pivot, stack)
        source, sink, least = -1, -1, -tolerance
        for searched in range(n):
            row = row + 1 if row + 1 < n else 0
            for column in range(m):
                gain = costs[row, column] - prices[row] - prices[n + column]
                if gain < least:
                    source, sink, least = row, n + column, gain
            if source >= 0 and searched + 1 >= PRICED_ROWS:
                break
        if source < 0:
            break
        _pivot(parent, flow, marks, 2 * pivot + 1, n, source, sink)
    total = 0.0
    last_row[:] = 0
    for node in range(n + m):
        if parent[node] >= 0 and flow[node] > 2 * n * NUDGE:
            source, sink = min(node, parent[node]), max(node, parent[node]) - n
            total += flow[node] * costs[source, sink]
            if source == n - 1:
                last_row[sink] = flow[node]
    return total


@inlined
def _greedy_plan(costs: Floats, supply: Floats, demand: Floats, parent: Ints, flow: Floats) -> None:
    """Each source fills its cheapest open sinks. Whichever end runs out hangs from the other."""
    n, m = costs.shape
    for sink in range(m):
        flow[n + sink] = demand[sink]
    flow[n + m - 1] += n * NUDGE
    open_sinks = m
    for source in range(n):
        flow[source] = supply[source] + NUDGE
        while parent[source] < 0:
            sink, least = -1, np.inf
            for column in range(m):
                if parent[n + column] < 0 and costs[source, column] < least:
                    sink, least = n + column, costs[source, column]
            if open_sinks > 1 and (flow[sink] < flow[source] or source == n - 1):
                parent[sink], flow[source] = source, flow[source] - flow[sink]
                open_sinks -= 1
            else:
                parent[source], flow[sink] = sink, flow[sink] - flow[source]


@inlined
def _price(
    costs: Floats, parent: Ints, prices: Floats, marks: Ints, mark: int, stack: Ints
) -> None:
    """Prices such that the two ends of each edge of the tree add up to its cost."""
    n = len(costs)
    for start in range(len(parent)):
        node, depth = start, 0
        while parent[node] >= 0 and marks[node] != mark:
            stack[depth], depth, node = node, depth + 1, parent[node]
        while depth:
            above, depth = node, depth - 1
            node = stack[depth]
            prices[node] = costs[min(node, above), max(node, above) - n] - prices[above]
            marks[node] = mark


@inlined
def _pivot(
    parent: Ints, flow: Floats, marks: Ints, mark: int, n: int, source: int, sink: int
) -> None:
    """Send flow round the cycle that a new edge closes, until an old edge empties and goes."""
    node = source
    while node >= 0:
        marks[node], node = mark, parent[node]
    apex = sink
    while marks[apex] != mark:
        apex = parent[apex]
    amount, leaving, below = np.inf, -1, -1
    for end in (source, sink):
        node = end
        while node != apex:  # from either end, every other edge loses flow
            if (node < n) == (end < n) and flow[node] < amount:
                amount, leaving, below = flow[node], node, end
            node = parent[node]
    for end in (source, sink):
        node = end
        while node != apex:
            flow[node] += -amount if (node < n) == (end < n) else amount
            node = parent[node]
    node, above = below, source + sink - below
    while above != leaving:  # the cut branch now hangs from the new edge
        following, carried = parent[node], flow[node]
        parent[node], flow[node] = above, amount
        above, node, amount = node, following, carried
