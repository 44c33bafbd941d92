"""The Mallows (earth mover's) distance of order p between weighted sets of points."""

from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances_to
from imgrove.algorithms.numerics.kernels import inlined, kernel
from imgrove.algorithms.numerics.summaries import read_only
from imgrove.algorithms.numerics.transport import transport
from imgrove.base.arrays import Floats, Ints
from imgrove.base.threads import each, shares

PARALLEL_COSTS = 200_000  # below so many pairs of points, threads cost more than they save


class Matching(NamedTuple):
    """How a feature space compares its sets."""

    order: float
    shares: tuple[float, ...]  # of each kind of set in the total
    capacity: float = 1  # in a search for part of an image: 1 over the least share it must fill


class WeightedSets(NamedTuple):
    """n sets of up to m points. A set's weights count as shares; a zero marks an unused place."""

    points: Floats  # (n, m, d)
    weights: Floats  # (n, m)

    def shares(self) -> Floats:
        weights = np.asarray(self.weights, float)
        return weights / weights.sum(axis=1, keepdims=True).clip(1e-300)

    def moments(self, order: float) -> Floats:
        """(n, d + 1) each set's centroid, and its Mallows distance to that: what `bounds` needs."""
        points, shares = np.asarray(self.points, np.float32), self.shares().astype(np.float32)
        centroids = shares[:, None] @ points
        reach = np.linalg.norm(points - centroids, axis=2) ** np.float32(order := max(order, 2))
        return np.c_[centroids[:, 0], (shares * reach).sum(axis=1) ** (1 / order)]


def bounds(query: Floats, moments: Floats, order: float) -> tuple[Floats, Floats]:
    """(n,) below and above the distances, from moments alone, with room for rounding.

    No plan carries less far than the centroids lie apart. One plan pairs the points at random,
    and up to order 2 its cost is known; above that, all points may go by way of the centroids.
    """
    squares = squared_distances_to(read_only(moments), read_only(query)).astype(float)
    spread, others = float(query[-1]), moments[:, -1].astype(float)
    slack = 1e-5 * np.sqrt(squares) + 1e-5 * np.linalg.norm(query)
    apart = np.sqrt(squared_distances_to(moments[:, :-1], query[:-1]), dtype=float)
    lower = np.sqrt(squares) if order == 2 else apart  # at 2, unequal spreads cost too
    upper = np.sqrt(apart**2 + spread**2 + others**2) if order <= 2 else apart + spread + others
    return (lower - slack).clip(0), upper + slack


def mallows(
    query: WeightedSets,
    sets: WeightedSets,
    order: float = 1,
    *,
    limits: Floats | None = None,
    capacity: float = 1,
    received: Floats | None = None,
) -> Floats:
    """(n,) distances from one set to n. One beyond its limit, or with an empty set, may be inf.

    With a `capacity` above 1, a point takes up to that many times its weight, so the query is
    matched to a part of each set. `received` (n, m) is filled with what each point took.
    """
    points, (count, most) = read_only(sets.points), sets.weights.shape
    weighty = query.weights[0] > 0
    given, supply = read_only(query.points[0, weighty]), query.shares()[0, weighty]
    if capacity > 1:
        supply = np.append(supply, capacity - 1)
    limits = np.full(count, np.inf) if limits is None else limits.clip(0) ** order
    received = np.zeros((count, most)) if received is None else received
    demands, result = sets.shares() * capacity, np.full(count, np.inf)

    def solve(part: slice) -> None:
        outputs = result[part], received[part]
        _solve(given, supply, points[part], demands[part], float(order), limits[part], *outputs)

    if (
        weighty.any()
        and count * most * weighty.sum() * (1 + points.shape[2] // 64) > PARALLEL_COSTS
    ):
        each(solve, shares(count))
    elif weighty.any():
        solve(slice(None))
    return result ** (1 / order)


@kernel
def _solve(
    query: Floats,
    supply: Floats,
    points: Floats,
    demands: Floats,
    order: float,
    limits: Floats,
    result: Floats,
    received: Floats,
) -> None:
    """A last source with no costs supplies whatever the query leaves unfilled."""
    for row in range(len(points)):
        used = np.flatnonzero(demands[row])
        costs, demand = np.zeros((len(supply), len(used))), demands[row][used]
        _fill_costs(query, points[row], used, order, costs)
        if len(used) and _floor(costs, supply, demand) <= limits[row]:
            unfilled = np.empty(len(used))
            result[row] = transport(costs, supply, demand, unfilled)
            for sink, place in enumerate(used):
                received[row, place] = demand[sink] - unfilled[sink] * (len(supply) > len(query))


@inlined
def _floor(costs: Floats, supply: Floats, demand: Floats) -> float:
    """What any prices earn whose sums exceed no cost: first the sinks', then the sources'."""
    prices, total = costs[0].copy(), 0.0
    for source in range(len(supply)):
        for sink in range(len(demand)):
            prices[sink] = min(prices[sink], costs[source, sink])
    for source in range(len(supply)):
        least = np.inf
        for sink in range(len(demand)):
            least = min(least, costs[source, sink] - prices[sink])
        total += least * supply[source]
    for sink in range(len(demand)):
        total += prices[sink] * demand[sink]
    return total


@inlined
def _fill_costs(query: Floats, points: Floats, used: Ints, order: float, costs: Floats) -> None:
    for source in range(len(query)):
        for sink, place in enumerate(used):
            square = np.float32(0)
            for axis in range(query.shape[1]):
                square += (query[source, axis] - points[place, axis]) ** 2
            costs[source, sink] = square
        for sink in range(len(used) if order == 1 else 0):
            costs[source, sink] = np.sqrt(costs[source, sink])
        for sink in range(len(used) if order not in (1, 2) else 0):
            costs[source, sink] **= order / 2
