"""Must-links and cannot-links between images: the hardest pairs (the thesis's strategy 6)."""

from collections.abc import Sequence

import numpy as np

from imgrove.arrays import Floats, Ints
from imgrove.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.clustering.feedback import Decisions, Feedback, Kind
from imgrove.numerics.compiled import kernel
from imgrove.numerics.distances import nearest_centre, squared_distance

Pairs = set[tuple[int, int]]


class HardestPairs:
    """Collects the user's and the deduced links of every round, replaying only what is new."""

    def __init__(self, vectors: Floats) -> None:
        self._vectors = vectors
        self._reset()

    def links(self, history: list[Decisions]) -> tuple[Neighbourhoods, Ints, Ints]:
        """The neighbourhoods, then (m, 2) must-links and cannot-links that are still in force."""
        if history[: len(self._feedback.history)] != self._feedback.history:
            self._reset()
        for decisions in history[len(self._feedback.history) :]:
            self._feedback.apply(decisions)
            self._add_user_links(decisions)
            self._add_deduced_links(Neighbourhoods.infer(self._feedback))
        current = self._neighbourhoods
        must = [pair for pair in self._must if current.together(*pair)]
        cannot = [pair for pair in self._cannot if current.apart(*pair)]
        return current, np.array(must, int).reshape(-1, 2), np.array(cannot, int).reshape(-1, 2)

    def _reset(self) -> None:
        self._feedback = Feedback()
        self._neighbourhoods = Neighbourhoods.infer(self._feedback)
        self._must: Pairs = set()
        self._cannot: Pairs = set()

    def _add_user_links(self, decisions: Decisions) -> None:
        positives: dict[int, list[int]] = {}
        negatives: dict[int, list[int]] = {}
        for image, cluster, kind in decisions.records:
            (negatives if kind is Kind.EXCLUDED else positives).setdefault(cluster, []).append(
                image
            )
        for cluster, images in positives.items():
            self._must |= self._farthest_pairs(images)
            self._cannot |= self._nearest_pairs(negatives.get(cluster, []), images)

    def _add_deduced_links(self, current: Neighbourhoods) -> None:
        earlier, self._neighbourhoods = self._neighbourhoods, current
        members = current.members
        changed = {name for name in members if members[name] != earlier.members.get(name)}
        for name in changed:
            self._must |= self._farthest_pairs(members[name])
        for pair in current.cannot:
            if pair not in earlier.cannot or changed.intersection(pair):
                smaller, larger = sorted((members[name] for name in pair), key=len)
                self._cannot |= self._nearest_pairs(smaller, larger)

    def _farthest_pairs(self, images: Sequence[int]) -> Pairs:
        if len(images) < 2:
            return set()
        partners = _longest_spanning_tree(self._vectors[list(images)])
        return {(images[row], images[partners[row]]) for row in range(1, len(images))}

    def _nearest_pairs(self, images: Sequence[int], others: Sequence[int]) -> Pairs:
        nearest = nearest_centre(self._vectors[list(images)], self._vectors[list(others)])
        return {(image, others[row]) for image, row in zip(images, nearest, strict=True)}


@kernel
def _longest_spanning_tree(points: Floats) -> Ints:
    """Prim's algorithm: each point's partner, taking always the longest link to a new point."""
    partners, reach = np.zeros(len(points), np.int64), np.full(len(points), -1.0)
    linked, latest = np.zeros(len(points), np.bool_), 0
    for _ in range(len(points) - 1):
        linked[latest] = True
        farthest = -1
        for row in range(len(points)):
            if not linked[row]:
                gap = squared_distance(points[row], points[latest])
                if gap > reach[row]:
                    reach[row], partners[row] = gap, latest
                if farthest < 0 or reach[row] > reach[farthest]:
                    farthest = row
        latest = farthest
    return partners
