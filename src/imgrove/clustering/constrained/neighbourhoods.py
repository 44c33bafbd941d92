"""Neighbourhoods, seeds and the splitting of entries (the thesis's section 5.2.4)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from imgrove.arrays import Floats, Ints
from imgrove.clustering.feedback import Feedback
from imgrove.index.cftree import CFTree
from imgrove.numerics.distances import nearest_centre
from imgrove.numerics.summaries import Summaries, members_of, summarise


class Neighbourhoods(NamedTuple):
    """Sets of images that belong together, and the pairs of sets that do not.

    A cluster's positives form the neighbourhood named by its id. A negative that is positive
    nowhere forms one alone, named -1 - image.
    """

    of: dict[int, int]  # image -> neighbourhood
    members: dict[int, tuple[int, ...]]
    cannot: set[tuple[int, int]]  # the smaller name first

    @classmethod
    def infer(cls, feedback: Feedback) -> "Neighbourhoods":
        of = {image: -1 - image for image in feedback.excluded} | feedback.anchors | feedback.pinned
        members: dict[int, list[int]] = {}
        for image in sorted(of):
            members.setdefault(of[image], []).append(image)
        cannot = {
            (min(of[image], cluster), max(of[image], cluster))
            for image, clusters in feedback.excluded.items()
            for cluster in clusters
            if cluster in members and cluster != of[image]
        }
        return cls(of, {name: tuple(images) for name, images in members.items()}, cannot)

    def together(self, a: int, b: int) -> bool:
        return a in self.of and self.of[a] == self.of.get(b)

    def apart(self, a: int, b: int) -> bool:
        known = a in self.of and b in self.of
        return known and tuple(sorted((self.of[a], self.of[b]))) in self.cannot


def split_entries(
    tree: CFTree, vectors: Floats, neighbourhoods: Neighbourhoods
) -> tuple[Summaries, Ints]:
    """The entries once those in conflict are split, and each image's entry. The tree is unchanged.

    A seed is the part of a neighbourhood in one entry. Each seed of a split entry becomes an
    entry, and the remaining images join the nearest seed.
    """
    images = np.fromiter(neighbourhoods.of, np.int64)
    names, groups = np.unique(np.fromiter(neighbourhoods.of.values(), int), return_inverse=True)
    cannot = np.searchsorted(names, np.array(list(neighbourhoods.cannot), int).reshape(-1, 2))
    entries = len(tree.entries.counts)
    conflicted = _in_conflict(tree.entry_of[images], groups, cannot, entries, len(names))
    if not len(conflicted):
        return tree.entries, tree.entry_of

    group_of = np.full(len(vectors), -1)
    group_of[images] = groups
    entry_of, members = tree.entry_of.copy(), members_of(tree.entry_of, entries)
    parts, next_entry = [tree.entries], entries
    for entry in conflicted:
        rows = members[entry]
        points, seeded = vectors[rows], group_of[rows] >= 0
        seeds, seed_of = np.unique(group_of[rows[seeded]], return_inverse=True)
        local = nearest_centre(points, summarise(points[seeded], seed_of, len(seeds)).means)
        local[seeded] = seed_of
        parts.append(summarise(points, local, len(seeds)))
        entry_of[rows] = next_entry + local
        next_entry += len(seeds)
    kept = np.setdiff1d(np.arange(next_entry), conflicted)
    renumbered = np.zeros(next_entry, np.int32)
    renumbered[kept] = np.arange(len(kept))
    joined = Summaries(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.take(kept), renumbered[entry_of]


def _in_conflict(entry_of: Ints, group_of: Ints, cannot: Ints, entries: int, groups: int) -> Ints:
    """Entries with a cannot-link inside them, or both kinds of link to one other entry."""
    seeds = sparse.csr_array((np.ones(len(entry_of)), (entry_of, group_of)), (entries, groups))
    apart = sparse.csr_array((np.ones(len(cannot)), tuple(cannot.T)), (groups, groups))
    mixed = np.flatnonzero(np.diff(seeds.indptr) > 1)  # an entry of one seed cannot be split
    # An entry is must-linked to itself, so one test covers both conditions.
    both = (seeds[mixed] @ seeds.T).multiply(seeds[mixed] @ (apart + apart.T) @ seeds.T)
    return mixed[both.sum(axis=1) > 0]
