"""Each image's few nearest neighbours, without a matrix of all pairs."""

from collections.abc import Iterator

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances, squared_distances_to
from imgrove.algorithms.numerics.summaries import members_of, read_only
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.base.arrays import Floats, Ints, blocks
from imgrove.base.threads import in_order

POOL = 4096  # the images that one image is compared with, in a large library


def close_pairs(vectors: Floats, tree: CFTree, neighbours: int, reach: float) -> Ints:
    """(pairs, 2), the lower id first: images and their nearest neighbours within `reach`."""

    def closest(neighbourhood: tuple[Ints, Ints]) -> Ints:
        rows, pool = neighbourhood
        gaps, count = (
            squared_distances(vectors[rows], vectors[pool]),
            min(neighbours + 1, len(pool)),
        )
        nearest = np.argpartition(gaps, count - 1, axis=1)[:, :count]
        near, place = np.nonzero(np.take_along_axis(gaps, nearest, axis=1) <= reach**2)
        return np.column_stack([rows[near], pool[nearest[near, place]]])

    parts = (
        (rows[part], pool)
        for rows, pool in _neighbourhoods(tree)
        for part in blocks(len(rows), len(pool))
    )
    found = list(in_order(closest, parts))
    pairs = np.unique(np.sort(np.concatenate(found), axis=1), axis=0)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def _neighbourhoods(tree: CFTree) -> Iterator[tuple[Ints, Ints]]:
    """Sets of images, each with the images of the entries nearest to it."""
    if tree.images <= 4 * POOL:
        yield np.arange(tree.images), np.arange(tree.images)
        return
    counts, means, _ = tree.entries
    members, waiting = members_of(tree.entry_of, len(counts)), np.ones(len(counts), bool)
    for entry in range(len(counts)):
        if waiting[entry]:
            order = squared_distances_to(read_only(means), read_only(means[entry])).argsort()
            before = np.cumsum(counts[order]) - counts[order]
            # The entries at the heart of a pool share it, which saves gathering one for each.
            served = np.union1d(order[(before < POOL / 32) & waiting[order]], [entry])
            waiting[served] = False
            pool = np.union1d(order[before < POOL], served)
            rows, others = (np.concatenate([members[e] for e in part]) for part in (served, pool))
            yield rows, others
