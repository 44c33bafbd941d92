"""Search method `adaptive`: kernel ridge regression on the marks, in a learned distance.

The codes and the metric learner are those of the adaptive grouping. A kernel takes the place
of its centres, because "everything else" is no cluster.
"""

import numpy as np

from imgrove.algorithms.codes import codes_of
from imgrove.algorithms.numerics.distances import squared_distances
from imgrove.algorithms.numerics.metric import learn_metric
from imgrove.algorithms.ranking.protocol import Marks, Space
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base.arrays import Bools, Floats, Ints, thinned

RIDGE = 0.2
POOL = 4096  # images scored one by one in a round; entries stand in for the rest
MAX_MARKS = 1000  # of each kind, evenly spaced
DRY = 0.15  # below this precision, part of a round explores
MOST_EXPLORED = 0.6
SCOUTS = 512  # random images that exploring chooses from


class Adaptive:
    def __init__(self, spaces: list[Space], *, seed: int) -> None:
        self._spaces, self._rng = spaces, np.random.default_rng(seed)
        self._codes = [codes_of(space.collection) for space in spaces]
        self._strangers = self._join(
            [c.encode(space.strangers) for c, space in zip(self._codes, spaces, strict=True)]
        )
        self._images = len(spaces[0].collection)
        # Entries are those of the first space. In any other, they stand at its mean.
        first, *others = self._codes
        means = [np.zeros((len(first.entry_means), len(c.steps)), np.float32) for c in others]
        self._entries = self._join([first.entry_means, *means])
        self._entry_sizes = np.bincount(first.entry_of)
        self._scouts = np.empty(0, np.int64)

    def rank(self, marks: Marks, hidden: Bools, wanted: Ints, count: int) -> tuple[Ints, Floats]:
        good, bad = (thinned(np.array(rows, int), MAX_MARKS) for rows in marks[1:3])
        marked, open_rows = self._points(np.concatenate([good, bad])), np.flatnonzero(~hidden)
        if not len(marked):
            return open_rows, np.zeros(len(open_rows))
        # What varies among the relevant images does not tell them from the others.
        width = marked.shape[1]
        whitening = learn_metric(marked[: len(good)], np.zeros(len(good), int), 2 / width).whitening
        whitening /= np.linalg.norm(whitening, axis=0).max()
        whitened = marked @ whitening
        targets = np.repeat([1, 0 if len(good) else -1], [len(good), len(bad)])
        system = _kernel(whitened, whitened) + RIDGE * np.eye(len(marked))
        weights = np.linalg.solve(system, targets).astype(np.float32)

        self._scouts = np.sort(self._rng.choice(open_rows, min(len(open_rows), SCOUTS), False))
        rows = open_rows
        if len(open_rows) > 2 * max(POOL, count):
            promise = _kernel(self._entries @ whitening, whitened) @ weights
            rows = self._pool(promise, hidden, max(POOL, count))
            rows = np.unique(np.concatenate([rows, wanted, self._scouts]))
        return rows, _kernel(self._points(rows) @ whitening, whitened) @ weights

    def draw(self, marks: Marks, rows: Ints, scores: Floats, count: int) -> Ints:
        """The best, and when those have dried up, also those farthest from all that was marked."""
        dried = max(0, 1 - marks.recent_precision / DRY)
        explored = int(count * MOST_EXPLORED * (dried if marks.explore is None else marks.explore))
        best = smallest(-scores, count - explored)
        scouts = np.setdiff1d(self._scouts, rows[best])
        if not explored or len(scouts) < explored:
            return smallest(-scores, count)
        points = self._points(scouts)
        seen = thinned(np.array(marks.relevant + marks.irrelevant), MAX_MARKS)
        gaps = squared_distances(points, self._points(seen)).min(axis=1)
        chosen: list[int] = []
        for _ in range(explored):
            chosen.append(int(gaps.argmax()))
            gaps = np.minimum(gaps, squared_distances(points, points[chosen[-1:]])[:, 0])
            gaps[chosen] = -np.inf
        return np.concatenate([best, np.searchsorted(rows, scouts[chosen])])

    def _pool(self, promise: Floats, hidden: Bools, size: int) -> Ints:
        """Open images of the most promising entries."""
        entry_of, order = self._codes[0].entry_of, np.argsort(-promise)
        sizes = (self._entry_sizes - np.bincount(entry_of[hidden], minlength=len(order)))[order]
        taken = np.zeros(len(order), bool)
        taken[order[np.cumsum(sizes) - sizes < size]] = True
        return thinned(np.flatnonzero(taken[entry_of] & ~hidden), 2 * size)

    def _points(self, rows: Ints) -> Floats:
        inside = rows < self._images
        points = self._join([codes.positions(np.where(inside, rows, 0)) for codes in self._codes])
        points[~inside] = self._strangers[rows[~inside] - self._images]
        return points

    def _join(self, positions: list[Floats]) -> Floats:
        """Side by side, at a mean squared length of about 1."""
        parts = []
        for space, part in zip(self._spaces, positions, strict=True):
            learned = space.likeness(part) if space.likeness else part / part.shape[1] ** 0.5
            parts.append(learned / len(positions) ** 0.5)
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _kernel(a: Floats, b: Floats) -> Floats:
    gaps = squared_distances(a, b)
    return np.exp(-gaps.clip(max=60, out=gaps), out=gaps)
