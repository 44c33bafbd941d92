"""The six ways to deduce links from feedback (Lai, table 5.1)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from imgrove.algorithms.clustering.constrained.links import NO_PAIRS, Links, Strategy
from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.clustering.feedback import Feedback
from imgrove.algorithms.clustering.outline import Outline
from imgrove.algorithms.clustering.replay import Moment
from imgrove.algorithms.numerics.distances import nearest_centre, squared_distance
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints


class Everything(Strategy):
    """Strategy 1: every pair that the neighbourhoods imply."""

    def _passing(self, sets: Neighbourhoods) -> Links:
        return Links(bound=sets.members.keys(), opposed=sets.cannot)


class OwnPairs(Strategy):
    """Strategy 2: every pair that the person judged within one cluster and round."""

    def _remember(self, moment: Moment) -> None:
        for positives, negatives in moment.decisions.verdicts().values():
            self._must.append(_product(positives, positives))
            self._cannot.append(_product(positives, negatives))


class RecentDeductions(OwnPairs):
    """Strategy 3: strategy 2, and all that follows from the latest round's pairs."""

    def _passing(self, sets: Neighbourhoods) -> Links:
        must, opposed = [NO_PAIRS], set()
        for positives, negatives in _latest_verdicts(self.replay.feedback):
            for name in _names(sets, positives):
                must.append(_product(positives, sets.members[name]))
                opposed |= {(min(name, n), max(name, n)) for n in _names(sets, negatives)}
        return Links(np.concatenate(must), opposed=opposed & sets.cannot)


class Prototypes(Strategy):
    """Strategy 4: as 3, but a cluster's best positive in each round stands for the others."""

    def __init__(self, vectors: Floats, feedback: Feedback) -> None:
        super().__init__(vectors, feedback)
        self._prototypes: list[int] = []
        self._latest: list[tuple[int, list[int], list[int]]] = []

    def _remember(self, moment: Moment) -> None:
        verdicts = {c: pair for c, pair in moment.decisions.verdicts().items() if pair[0]}
        if not verdicts:
            return
        outline, self._latest = Outline.of(self._vectors.__getitem__, moment.seen()), []
        for cluster, (positives, negatives) in verdicts.items():
            best = int(outline.extremes(self._vectors.__getitem__, cluster, positives, 1)[0])
            self._must.append(_product([best], positives))
            self._cannot.append(_product([best], negatives))
            self._prototypes.append(best)
            self._latest.append((best, positives, negatives))

    def _passing(self, sets: Neighbourhoods) -> Links:
        within = defaultdict(list)
        for prototype in self._prototypes:
            within[sets.of.get(prototype)].append(prototype)
        must, cannot = [NO_PAIRS], [NO_PAIRS]
        for best, positives, negatives in self._latest:
            must.append(_product(within[sets.of.get(best)], positives))
            cannot.append(_product(within[sets.of.get(best)], negatives))
            cannot += [_product([best], within[name]) for name in _names(sets, negatives)]
        return Links(np.concatenate(must), np.concatenate(cannot))


class HardestPairs(Strategy):
    """Strategy 6: the farthest must-links and the nearest cannot-links, of all rounds."""

    both_ways = False

    def __init__(self, vectors: Floats, feedback: Feedback) -> None:
        super().__init__(vectors, feedback)
        self._sets = Neighbourhoods({}, {}, set())

    def _remember(self, moment: Moment) -> Neighbourhoods:
        for positives, negatives in moment.decisions.verdicts().values():
            self._link_farthest(positives)
            self._link_nearest(negatives, positives)
        earlier, self._sets = self._sets, Neighbourhoods.infer(moment.feedback)
        members, facing = self._sets.members, defaultdict[int, list[int]](list)
        changed = {name for name in members if members[name] != earlier.members.get(name)}
        for name in changed:
            self._link_farthest(members[name])
        for a, b in self._sets.cannot:
            if a in changed or b in changed or (a, b) not in earlier.cannot:
                smaller, larger = (b, a) if len(members[b]) < len(members[a]) else (a, b)
                facing[larger] += members[smaller]
                facing[smaller] += members[larger] if self.both_ways else ()
        for name, images in facing.items():
            self._link_nearest(images, members[name])
        return self._sets

    def _link_farthest(self, images: Sequence[int]) -> None:
        if len(images) > 1:
            rows = np.array(images)
            self._must.append(np.c_[rows, rows[_longest_spanning_tree(self._vectors[rows])]])

    def _link_nearest(self, images: Sequence[int], others: Sequence[int]) -> None:
        if len(others) == 1:
            self._cannot.append(_product(images, others))
        elif images and others:
            a, b = np.array(images), np.array(others)
            self._cannot.append(np.c_[a, b[nearest_centre(self._vectors[a], self._vectors[b])]])


class HardestPairsBothWays(HardestPairs):
    """Strategy 5: as 6, but the larger of two opposed neighbourhoods links to the smaller too."""

    both_ways = True


STRATEGIES: dict[int, type[Strategy]] = {
    1: Everything,
    2: OwnPairs,
    3: RecentDeductions,
    4: Prototypes,
    5: HardestPairsBothWays,
    6: HardestPairs,
}


def _product(a: Sequence[int], b: Sequence[int]) -> Ints:
    pairs = np.empty((len(a), len(b), 2), np.int64)
    pairs[..., 0], pairs[..., 1] = np.array(a)[:, None], b
    return pairs.reshape(-1, 2)


def _names(sets: Neighbourhoods, images: Iterable[int]) -> set[int]:
    return {sets.of[image] for image in images if image in sets.of}


def _latest_verdicts(feedback: Feedback) -> Iterator[tuple[list[int], list[int]]]:
    for decisions in reversed(feedback.history):
        if decisions.records:
            yield from decisions.verdicts().values()
            return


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
