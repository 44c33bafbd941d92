"""Seeds, the splitting of entries by them, and the questions about them (Lai, section 5.2.4).

A seed is the part of a neighbourhood that lies in one entry.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import sparse

from imgrove.algorithms.clustering.constrained.neighbourhoods import Neighbourhoods
from imgrove.algorithms.numerics.distances import nearest_centre, squared_norms
from imgrove.algorithms.numerics.summaries import Summaries, members_of, summarise
from imgrove.algorithms.tree.cftree import CFTree
from imgrove.base.arrays import Floats, Ints


def split_entries(tree: CFTree, vectors: Floats, sets: Neighbourhoods) -> tuple[Summaries, Ints]:
    """The entries once those in conflict are split, and each image's entry. The tree is unchanged.

    Each seed of a split entry becomes an entry, and the remaining images join the nearest seed.
    """
    entry_of, parts = tree.entry_of.copy(), [tree.entries]
    next_entry = len(tree.entries.counts)
    for rows, seed_of, centres in _entries_in_conflict(tree, vectors, sets):
        local = np.where(seed_of < 0, nearest_centre(vectors[rows], centres), seed_of)
        parts.append(summarise(vectors[rows], local, len(centres)))
        entry_of[rows] = next_entry + local
        next_entry += len(centres)
    kept = np.bincount(entry_of) > 0
    joined = Summaries(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.take(np.flatnonzero(kept)), (np.cumsum(kept, dtype=np.int32) - 1)[entry_of]


def seed_questions(tree: CFTree, vectors: Floats, sets: Neighbourhoods) -> list[tuple[int, int]]:
    """The central images of seeds that share an entry in conflict, and are not yet related."""
    questions: dict[tuple[int, int], tuple[int, int]] = {}  # one for each pair of neighbourhoods
    for rows, seed_of, centres in _entries_in_conflict(tree, vectors, sets):
        gaps = squared_norms(vectors[rows] - centres[seed_of])
        faces = [int(rows[seed[gaps[seed].argmin()]]) for seed in members_of(seed_of, len(centres))]
        for a, b in combinations(faces, 2):
            names = sets.of[a], sets.of[b]
            if names not in sets.cannot and names[0] < 0:  # two clusters are plainly different
                questions.setdefault(names, (a, b))
    return list(questions.values())


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def _entries_in_conflict(
    tree: CFTree, vectors: Floats, sets: Neighbourhoods
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Those with a cannot-link inside them, or both kinds of link to one other entry.

    For each: its images, the seed of each or -1, and the seeds' centres, in order of name.
    """
    entries, groups = len(tree.entries.counts), len(sets.names)
    seeds = incidence(tree.entry_of[sets.images], sets.groups_of(sets.images), (entries, groups))
    a, b = sets.groups_named(sets.cannot).T
    apart = incidence(a, b, (groups, groups))
    mixed = np.flatnonzero(np.diff(seeds.indptr) > 1)  # an entry of one seed cannot be split
    # An entry is must-linked to itself, so one test covers both conditions.
    both = (seeds[mixed] @ seeds.T).multiply(seeds[mixed] @ (apart + apart.T) @ seeds.T)
    conflicted = mixed[both.sum(axis=1) > 0]
    members = members_of(tree.entry_of, entries) if len(conflicted) else []
    for entry in conflicted:
        rows = members[entry]
        groups_inside = seeds.indices[seeds.indptr[entry] : seeds.indptr[entry + 1]]
        group_of = sets.groups_of(rows)
        seed_of = np.where(group_of < 0, -1, np.searchsorted(groups_inside, group_of))
        yield rows, seed_of, summarise(vectors[rows], seed_of, len(groups_inside)).means
