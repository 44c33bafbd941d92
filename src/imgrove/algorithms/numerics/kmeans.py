"""Weighted k-means, light enough to run once for every node of a tree."""

import numpy as np

from imgrove.algorithms.numerics.distances import (
    middle,
    nearest_centre,
    squared_distances_to,
    squared_norms,
)
from imgrove.algorithms.numerics.summaries import read_only, summarise
from imgrove.base.arrays import Floats, Ints


def kmeans(
    points: Floats,
    k: int,
    rng: np.random.Generator,
    *,
    weights: Floats | None = None,
    restarts: int = 1,
    iterations: int = 50,
    greedy: bool = True,
) -> Ints:
    """(n,) labels from 0 up, from the best of several runs. Coincident points give fewer than k."""
    weights = np.ones(len(points)) if weights is None else weights
    runs = [
        lloyd(points, weights, _spread_seeds(points, weights, k, rng, greedy), iterations)
        for _ in range(restarts)
    ]
    return min(runs, key=lambda labels: summarise(points, labels, k, weights).scatters.sum())


def lloyd(points: Floats, weights: Floats, centres: Floats, iterations: int = 50) -> Ints:
    """(n,) labels from 0 up, after alternating assignment and averaging from `centres`."""
    labels = nearest_centre(points, centres)
    for _ in range(iterations):
        groups = summarise(points, labels, len(centres), weights)
        previous, labels = labels, nearest_centre(points, groups.means[groups.counts > 0])
        if np.array_equal(labels, previous):
            break
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def centres_of(points: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    return summarise(points, labels, int(labels.max()) + 1, weights).means


def _spread_seeds(
    points: Floats, weights: Floats, k: int, rng: np.random.Generator, greedy: bool
) -> Floats:
    """k-means++ draws by squared distance. Greedy, it keeps the best of a few draws."""
    centred = read_only(points - middle(points))
    norms = squared_norms(centred)
    chosen = [int(rng.choice(len(points), p=weights / weights.sum()))]
    gaps = squared_distances_to(centred, centred[chosen[0]])
    while len(chosen) < k and (mass := np.cumsum(gaps * weights))[-1] > 0:
        tries = 2 + int(np.log(k)) if greedy else 1
        draws = np.searchsorted(mass, rng.random(tries) * mass[-1], side="right")
        if greedy:
            trials = norms + norms[draws, None] - 2 * centred[draws] @ centred.T
            draws = draws[np.argsort(np.minimum(trials, gaps) @ weights)]
        chosen.append(int(draws[0]))
        # Exact, so that a copy of a seed is never drawn.
        np.minimum(gaps, squared_distances_to(centred, centred[chosen[-1]]), out=gaps)
    return points[chosen]
