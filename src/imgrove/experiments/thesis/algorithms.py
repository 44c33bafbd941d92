"""The unsupervised methods of the thesis's chapter 3, each from (n, d) points to k clusters."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans

from imgrove.algorithms.clustering.first_clusters import first_clusters
from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.numerics.summaries import Summaries, summarise
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.base.arrays import Floats, Ints, blocks, thinned
from imgrove.experiments.thesis.region_trees import RegionTree

MAX_CANDIDATES = 2048  # places where global k-means may put a new centre
MAX_ENTRIES, BRANCHING = 8192, 50


def global_kmeans(points: Floats, k: int) -> Ints:
    """Adds one centre at a time, at the point that promises most (equation 3.3)."""
    candidates = points[thinned(np.arange(len(points)), MAX_CANDIDATES)]
    to_candidates = squared_distances(points, candidates)
    centres, labels = points.mean(axis=0, keepdims=True), np.zeros(len(points), int)
    for size in range(2, k + 1):
        gaps = squared_norms(points - centres[labels])[:, None]
        parts = blocks(len(points), 16 * len(candidates))
        gains = np.sum([(gaps[p] - to_candidates[p]).clip(0).sum(axis=0) for p in parts], axis=0)
        if not gains.any():
            break
        fitted = KMeans(size, init=np.vstack([centres, candidates[gains.argmax()]])).fit(points)
        centres, labels = fitted.cluster_centers_, fitted.labels_
    return labels


def agglomerative(points: Floats, k: int, rule: str) -> Ints:
    """Replays the merges, as cutting by height fails where centroid linkage is not monotonic."""
    merges = linkage(points, rule)[: len(points) - k, :2].astype(int)
    root = np.arange(len(points) + len(merges))
    for step in reversed(range(len(merges))):
        root[merges[step]] = root[len(points) + step]
    return root[: len(points)]


def birch(points: Floats, k: int, threshold: float, rng: np.random.Generator) -> Ints:
    """By insertion. `threshold` is a share of the radius of all the points."""
    order, radius = rng.permutation(len(points)), float(np.sqrt(points.var(axis=0).sum()))
    tree = CFTree.empty(
        points.shape[1], min(len(points), MAX_ENTRIES), BRANCHING, threshold * radius
    )
    tree.insert(points[order])
    return _sorted(tree.entries, k, rng)[tree.entry_of[order.argsort()]]


def loaded_birch(points: Floats, k: int, rng: np.random.Generator) -> Ints:
    tree = CFTree.load(points)
    return _sorted(tree.entries, k, rng)[tree.entry_of]


def leaves(
    points: Floats, k: int, kind: type[RegionTree], sizes: tuple[int, int], rng: np.random.Generator
) -> Ints:
    order = rng.permutation(len(points))
    leaf_of = kind(points[order], *sizes).leaf_of()[order.argsort()]
    return _sorted(summarise(points, leaf_of, leaf_of.max() + 1), k, rng)[leaf_of]


def _sorted(groups: Summaries, k: int, rng: np.random.Generator) -> Ints:
    return first_clusters(groups.means, groups.counts, k, rng)
