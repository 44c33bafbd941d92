"""Nearest neighbours through the CF-tree: probe entries, scan their codes, re-rank exactly."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from imgrove.algorithms.numerics.distances import (
    squared_distance,
    squared_distances,
    squared_distances_to,
)
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.summaries import read_only
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.algorithms.tree.neighbours import scan, smallest
from imgrove.base.arrays import Bools, Floats, Ints, blocks
from imgrove.base.threads import each

WANTED_RECALL = 0.98  # at 10, on the trial queries
TRIAL_QUERIES = 128
LEAST_BUDGET = 2048


class EntryCodes(NamedTuple):
    """Every vector in a byte a dimension, laid out entry by entry."""

    origin: Floats  # (d,)
    step: Floats  # ()
    entries: Ints  # (m, d) the codes of the entries' means
    starts: Ints  # (m + 1,) where each entry's images begin
    rows: Ints  # (n,) images, by entry
    codes: Ints  # (n, d) in the order of `rows`
    budget: Ints  # () how many codes a query scans

    @classmethod
    def of(cls, tree: CFTree, vectors: Floats) -> "EntryCodes":
        rng = np.random.default_rng(0)
        sample = vectors[np.sort(rng.choice(len(vectors), min(len(vectors), 4096), replace=False))]
        origin = sample.mean(axis=0)
        step = np.float32(max(1.5 * np.quantile(np.abs(sample - origin), 0.9999) / 127, 1e-30))

        def encode(points: Floats) -> Ints:
            return np.rint((points - origin) / step).clip(-127, 127).astype(np.int8)

        rows = np.argsort(tree.entry_of, kind="stable").astype(np.int32)
        codes = np.empty(vectors.shape, np.int8)
        parts = blocks(len(rows), 16 * len(origin))
        each(lambda part: np.copyto(codes[part], encode(vectors[rows[part]])), parts)
        starts = np.concatenate([[0], np.cumsum(np.bincount(tree.entry_of))])
        layout = origin, np.array(step), encode(tree.entries.means), starts, rows, codes
        return cls(*layout, np.array(LEAST_BUDGET))._calibrated(vectors, rng)

    @property
    def images(self) -> int:
        return len(self.rows)

    def nearest(self, vectors: Floats, query: Floats, k: int, hidden: Bools) -> tuple[Ints, Floats]:
        """Like `scan`, but it may miss a few."""
        budget = max(int(self.budget), 32 * k)
        if 4 * budget > self.images:
            return scan(vectors, query, k, hidden)
        target = read_only((query - self.origin) / self.step)
        order = squared_distances_to(self.entries, target).argsort()
        rows, rough = _probe(self.codes, self.rows, self.starts, order, target, hidden, budget)
        rows = np.sort(rows[smallest(rough, 3 * k + 30)])
        best, gaps = scan(vectors[rows], query, k, hidden[rows])
        return rows[best], gaps

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self._asdict()

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "EntryCodes":
        return cls(**saved)

    def _calibrated(self, vectors: Floats, rng: np.random.Generator) -> "EntryCodes":
        """With the budget that these vectors need. For pure noise, that is an exact scan."""
        queries = vectors[np.sort(rng.integers(len(vectors), size=TRIAL_QUERIES))]

        def least(gaps: Floats) -> Floats:  # each query finds itself too
            return np.partition(gaps, min(10, gaps.shape[1] - 1), axis=1)[:, :11].copy()

        def closest_in(part: slice) -> Floats:
            return least(np.ascontiguousarray(squared_distances(vectors[part], queries).T))

        closest = least(np.hstack(each(closest_in, blocks(len(vectors), vectors.shape[1]))))
        slack = 1e-5 * queries.var(axis=0).sum()  # rounding, and ties
        reach, hidden, trial = closest.max(axis=1) + slack, np.zeros(len(vectors), bool), self
        while 4 * trial.budget <= self.images:
            found = np.array([trial.nearest(vectors, query, 11, hidden)[1] for query in queries])
            if np.mean(found[:, 1:] <= reach[:, None]) >= WANTED_RECALL:
                break
            trial = trial._replace(budget=np.array(trial.budget * 3 // 2))
        return trial


@kernel
def _probe(
    codes: Ints, rows: Ints, starts: Ints, order: Ints, target: Floats, hidden: Bools, budget: int
) -> tuple[Ints, Floats]:
    """The first `budget` images that are not hidden, entry by entry, with their rough distances."""
    found, gaps, count = np.empty(budget, np.int32), np.empty(budget, np.float32), 0
    for entry in order:
        for place in range(starts[entry], starts[entry + 1]):
            if not hidden[rows[place]]:
                found[count], gaps[count] = rows[place], squared_distance(codes[place], target)
                count += 1
                if count == budget:
                    return found, gaps
    return found[:count], gaps[:count]
