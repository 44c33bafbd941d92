"""The images whose weighted sets best match a query's: exact, but most are never solved."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from imgrove.algorithms.numerics.mallows import Matching, WeightedSets, bounds, mallows
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base.arrays import Bools, Floats, Ints

FIRST_BATCH, LAST_BATCH = 16, 2048

Signatures = Sequence[WeightedSets]  # one for each kind of set that an image has


class SetIndex:
    """Over the images `rows`, whose sets `take` reads."""

    def __init__(self, take: Callable[[Ints], Signatures], rows: Ints, matching: Matching) -> None:
        self._take, self.rows, self._matching = take, rows, matching

    def nearest(self, query: Signatures, k: int, hidden: Bools) -> tuple[Ints, Floats]:
        """The k closest images that are not hidden, and their distances.

        Several kinds of set are added by their shares, each first scaled so that the
        nearest of all rows has 0 and the farthest 1.
        """
        order, shares = self._matching[:2]
        limits = [
            bounds(wanted.moments(order)[0], moments, order)
            for wanted, moments in zip(query, self._moments, strict=True)
        ]
        lows, scales = np.zeros(len(shares)), np.array(shares, float)
        for kind, (lower, upper) in enumerate(limits if len(shares) > 1 else ()):
            lows[kind] = self._extreme(query, kind, lower, 1)
            reach = self._extreme(query, kind, upper, -1) - lows[kind]
            scales[kind] /= reach if reach > 1e-9 else np.inf
        floors = (np.array([lower for lower, _ in limits]) - lows[:, None]).clip(0) * scales[
            :, None
        ]

        def solve(places: Ints, limit: float) -> Floats:
            parts, sets = floors[:, places], self._take(self.rows[places])
            for kind in np.flatnonzero(scales).tolist():
                room = (limit - parts.sum(axis=0) + parts[kind]) / scales[kind] + lows[kind]
                distances = mallows(query[kind], sets[kind], order, limits=_widened(room))
                parts[kind] = ((distances - lows[kind]) * scales[kind]).clip(0, 1e300)
            return parts.sum(axis=0)

        places, distances = _best(np.where(hidden[self.rows], np.inf, floors.sum(axis=0)), solve, k)
        return self.rows[places], distances

    def containing(self, query: Signatures, k: int, hidden: Bools) -> tuple[Ints, Floats, Floats]:
        """Like `nearest`, for a query that may fill only part of an image's first set.

        Also returns (k, m): the share of the query that each point of the hits took.
        """
        order, _, capacity = self._matching

        def solve(places: Ints, limit: float, received: Floats | None = None) -> Floats:
            sets, limits = self._take(self.rows[places])[0], np.full(len(places), _widened(limit))
            return mallows(
                query[0], sets, order, limits=limits, capacity=capacity, received=received
            )

        places, distances = _best(np.where(hidden[self.rows], np.inf, 0), solve, k)
        received = np.zeros(self._take(self.rows[places])[0].weights.shape)
        solve(places, np.inf, received)
        return self.rows[places], distances, received

    def _extreme(self, query: Signatures, kind: int, bound: Floats, sign: int) -> float:
        """The least distance, or with a sign of -1 the greatest."""

        def solve(places: Ints, _: float) -> Floats:
            sets = self._take(self.rows[places])[kind]
            return sign * mallows(query[kind], sets, self._matching.order)

        return sign * float(_best(sign * bound, solve, 1)[1][0])

    @cached_property
    def _moments(self) -> list[Floats]:
        batches = np.array_split(self.rows, len(self.rows) // LAST_BATCH + 1)
        each = [[s.moments(self._matching.order) for s in self._take(rows)] for rows in batches]
        return [np.concatenate(kind) for kind in zip(*each, strict=True)]


def _best(floors: Floats, solve: Callable[[Ints, float], Floats], k: int) -> tuple[Ints, Floats]:
    """The k least values. Places are solved in the order of their floors, while any could win.

    `solve` may return anything above the limit that it is given, for a value above it.
    """
    values, queue = np.full(len(floors), np.inf), np.argsort(floors, kind="stable")
    queue, limit, size = queue[floors[queue] < np.inf], np.inf, max(FIRST_BATCH, k)
    best = np.empty(0)
    while len(batch := queue[: min(size, LAST_BATCH)]):
        values[batch] = solve(batch, limit)
        best = np.concatenate([best, values[batch]])
        if len(best) >= k:
            best = np.partition(best, k - 1)[:k]
            limit = float(best[-1])
        queue, size = queue[len(batch) : np.searchsorted(floors[queue], limit, "right")], 4 * size
    places = smallest(values, k)
    return places, values[places]


def _widened(limit: Any) -> Any:
    """So that rounding cannot give up on a tie."""
    return limit * (1 + 1e-9) + 1e-9
