"""Gives images to clusters that are new, or that a review has shown to be worthless."""

from collections import Counter

import numpy as np

from imgrove.algorithms.clustering.feedback import Feedback, Kind
from imgrove.algorithms.clustering.outline import tally
from imgrove.algorithms.codes import Codes
from imgrove.algorithms.numerics.distances import squared_distances, squared_distances_to
from imgrove.algorithms.numerics.summaries import read_only, summarise
from imgrove.base.arrays import Floats, Ints, thinned

SPENT_SHARE = 2 / 3
CORE, COMPANY = 3, 8  # a seed: images that lie close together, and their nearest neighbours
CANDIDATES, POOL = 512, 16384


def spent_clusters(labels: Ints, feedback: Feedback) -> list[int]:
    """Clusters of which the last round confirmed nothing, and sent most of a card elsewhere."""
    latest, claimed = feedback.history[-1], feedback.claimed()
    moved = Counter(
        cluster
        for image, cluster, kind in latest.records
        if kind is Kind.EXCLUDED and image in feedback.pinned
    )
    return [
        cluster
        for cluster, skipped in latest.skipped
        if cluster not in claimed
        and moved[cluster] >= max(SPENT_SHARE * (moved[cluster] + len(skipped)), 1)
        and moved[cluster] >= min(5, (labels == cluster).sum())
    ]


def reseed(codes: Codes, labels: Ints, feedback: Feedback, clusters: list[int]) -> None:
    """Start each of `clusters`, which are empty, on a tight group that fits its cluster badly.

    Images that were shown and found no home are the likeliest to be of a kind not yet seen.
    """
    pool = _pool(labels, feedback)
    homeless = {*feedback.skipped, *feedback.excluded}.difference(feedback.examples()[0].tolist())
    suspects = np.array(sorted(homeless), np.int64)
    suspects = suspects[np.isin(labels[suspects], list(feedback.claimed()))]
    if len(suspects) < CORE * len(clusters):
        suspects = np.union1d(suspects, thinned(pool, CANDIDATES))
    suspects = thinned(suspects, 2 * CANDIDATES)
    if min(len(suspects), len(pool)) < CORE:
        return
    around, points = codes.positions(pool), codes.positions(suspects)
    centres = summarise(around, labels[pool], int(labels.max()) + 1).means
    misfit = ((points - centres[labels[suspects]]) ** 2).sum(axis=1)
    gaps = squared_distances(points, points)
    for cluster in clusters:
        closest = np.argpartition(gaps, CORE - 1, axis=1)[:, :CORE]
        novelty = misfit - np.take_along_axis(gaps, closest, axis=1).sum(axis=1) / (CORE - 1)
        if not np.isfinite(novelty.max()):
            return
        core = closest[novelty.argmax()]
        gaps[core], gaps[:, core] = np.inf, np.inf
        labels[suspects[core]] = cluster
        labels[_nearest(pool, around, points[core], COMPANY)] = cluster


def accompany_new_clusters(codes: Codes, labels: Ints, feedback: Feedback) -> None:
    """Lend neighbours to clusters that hold only the few images just put there.

    One image is a poor estimate of its kind's centre, and alone would attract nothing.
    """
    placed: dict[int, list[int]] = {}
    for image, cluster, kind in feedback.history[-1].records:
        if kind is Kind.CONFIRMED:
            placed.setdefault(cluster, []).append(image)
    sizes = tally(labels)
    for cluster, images in placed.items():
        if sizes[cluster] == len(images) < COMPANY:
            pool = _pool(labels, feedback)
            points = codes.positions(np.array(images))
            wanted = min(COMPANY - len(images), len(pool) // (4 * len(sizes)))
            labels[_nearest(pool, codes.positions(pool), points, wanted)] = cluster


def _pool(labels: Ints, feedback: Feedback) -> Ints:
    free = ~feedback.judged(len(labels)) & (labels >= 0)
    free[[*feedback.anchors, *feedback.hints]] = False
    return thinned(np.flatnonzero(free), POOL)


def _nearest(pool: Ints, around: Floats, points: Floats, count: int) -> Ints:
    gaps = squared_distances_to(read_only(around), read_only(points.mean(axis=0)))
    return pool[np.argsort(gaps)[:count]]
