"""The rounds of Lai's model, and its choice of images by silhouette."""

from functools import cached_property

import numpy as np

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.constrained.links import HardestPairs
from imgrove.clustering.constrained.neighbourhoods import split_entries
from imgrove.clustering.constrained.objective import descend, diameter, joining_costs
from imgrove.clustering.feedback import Feedback
from imgrove.clustering.first import first_clusters
from imgrove.clustering.identity import keep_ids
from imgrove.clustering.outline import Outline, tally
from imgrove.clustering.protocol import Collection
from imgrove.errors import InputError
from imgrove.index.cftree import CFTree
from imgrove.numerics.distances import nearest_centre


class Constrained:
    """`weight` is the cost of breaking a link between two images, relative to distortion."""

    def __init__(self, collection: Collection, *, seed: int, weight: float = 1.0) -> None:
        if not 0 <= weight < np.inf:
            raise InputError(f"weight must be 0 or more, not {weight}.")
        self._collection, self._seed, self._weight = collection, seed, weight
        self._vectors = collection.vectors
        self._pairs = HardestPairs(self._vectors)
        self._latest: tuple[Ints, Outline] | None = None

    def start(self, k: int | None) -> Ints:
        tree = self._tree_for(k or 1)
        entries, rng = tree.entries, np.random.default_rng(self._seed)
        return first_clusters(entries.means, entries.counts, k, rng)[tree.entry_of]

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        outline = self._outline(labels)
        tree = self._tree_for(len(outline.ids))
        neighbourhoods, must, cannot = self._pairs.links(feedback.history)
        entries, entry_of = split_entries(tree, self._vectors, neighbourhoods)
        costs = joining_costs(entries, entry_of[must], entry_of[cannot], self._widest, self._weight)

        current = np.zeros(len(entries.counts), np.int64)
        current[entry_of[labels >= 0]] = np.searchsorted(outline.ids, labels[labels >= 0])
        pinned, homes = feedback.pins()
        current[entry_of[pinned]] = np.searchsorted(outline.ids, homes)
        rng = np.random.default_rng([self._seed, len(feedback.history)])
        *_, (result, _) = descend(entries, costs, current, outline.clusters.means, rng)
        return keep_ids(outline.ids[result][entry_of], labels, feedback)

    def place(self, labels: Ints, feedback: Feedback) -> Ints:
        outline = self._outline(labels)
        return outline.ids[nearest_centre(self._vectors[len(labels) :], outline.clusters.means)]

    def positions(self, images: Ints) -> Floats:
        return self._vectors[images]

    def likeness(self, labels: Ints, feedback: Feedback) -> None:
        """Its distance is fixed."""

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """The silhouette, moved to the range 0 to 1. It ranks images; it is no probability."""
        return (1 + self._outline(labels).silhouettes(self._vectors, labels)) / 2

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        """The thesis leaves this to the person. Large clusters that were seen little come first."""
        return tally(labels, fresh) / (1 + tally(labels, ~fresh) / 21) ** 2

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        """The two ends of the silhouettes: of 21, the prototype, 10 typical and 10 doubtful."""
        widths = self._outline(labels).silhouettes(self._vectors[candidates], labels[candidates])
        ranked = candidates[np.argsort(-widths, kind="stable")]
        return np.concatenate([ranked[: count - count // 2], ranked[len(ranked) - count // 2 :]])

    def _outline(self, labels: Ints) -> Outline:
        if self._latest is None or self._latest[0] is not labels:
            self._latest = labels, Outline.of(self.positions, labels)
        return self._latest[1]

    @cached_property
    def _widest(self) -> float:
        return diameter(self._collection.tree.entries.means)

    def _tree_for(self, k: int) -> CFTree:
        """The library's tree, or a finer one if that has too few entries for k clusters."""
        tree = self._collection.tree
        if 2 * k <= len(tree.entries.counts) or tree.threshold == 0:
            return tree
        entries = min(len(self._vectors), 1 << (4 * k).bit_length())
        return self._collection.derived(
            f"tree-{entries}", CFTree, lambda _: CFTree.load(self._vectors, entries)
        )
