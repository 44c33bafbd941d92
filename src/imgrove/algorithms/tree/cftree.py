"""The CF-tree (BIRCH): a bounded number of entries that summarise any number of vectors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from imgrove.algorithms.numerics.distances import nearest_centre, squared_distances
from imgrove.algorithms.numerics.kmeans import centres_of, kmeans
from imgrove.algorithms.numerics.summaries import Summaries, members_of, read_only, summarise
from imgrove.algorithms.tree.insertion import ENTRIES, NODES, ROOT, TreeArrays, insert_features
from imgrove.base.arrays import Floats, Ints, blocks
from imgrove.base.threads import each

MAX_LOADED_ENTRIES = 8192
IMAGES_PER_ENTRY = 8  # in a library too small to fill the tree
MIN_LOADED_ENTRIES = 256
SAMPLE_PER_ENTRY = 8
SMALL_SAMPLE = 16384  # its leaves are too quick to repay threads


@dataclass
class CFTree:
    """Every entry has a radius of at most `threshold`, and every image lies in one entry."""

    arrays: TreeArrays
    threshold: float
    entry_of: Ints  # (n,) each image's entry
    loaded: int  # images that the tree was bulk-loaded from

    @classmethod
    def empty(cls, width: int, capacity: int, branching: int, threshold: float = 0) -> "CFTree":
        # A split node holds at least branching/2 children; a loaded leaf may hold fewer.
        nodes = 2 * branching + 8 * capacity // branching + 8
        arrays = TreeArrays(
            np.zeros(capacity + nodes),
            np.zeros((capacity + nodes, width), np.float32),
            np.zeros(capacity + nodes),
            np.zeros((nodes, branching + 1), np.int64),
            np.zeros(nodes, np.int64),
            np.array([0, 1, 0], np.int64),
        )
        return cls(arrays, threshold, np.empty(0, np.int32), 0)

    @classmethod
    def load(cls, vectors: Floats, entries: int | None = None) -> "CFTree":
        """Bulk-load (n, d) vectors into about `entries` entries, and find the threshold.

        In hundreds of dimensions, insertion under any one threshold gives a few giant entries
        and a dust of single images. So the leaves and their entries are placed by k-means on
        a sample, and the threshold is the widest radius that results.
        """
        entries = entries or default_entries(len(vectors))
        rng = np.random.default_rng(0)
        leaf_count = int(np.ceil(np.sqrt(entries)))
        size = min(len(vectors), SAMPLE_PER_ENTRY * entries)
        sample = vectors[np.sort(rng.choice(len(vectors), size, replace=False))]

        leaves = _centres(sample, leaf_count, rng)
        shares = members_of(nearest_centre(sample, leaves), len(leaves))
        leaves = leaves[[len(rows) > 0 for rows in shares]]
        shares = [rows for rows in shares if len(rows)]

        def seeds_of(leaf: tuple[Ints, np.random.Generator]) -> Floats:
            rows, leaf_seed = leaf
            return _centres(sample[rows], -(-len(rows) * entries // size), leaf_seed)

        leaf_jobs = zip(shares, rng.spawn(len(shares)), strict=True)
        seeds = each(seeds_of, leaf_jobs) if size > SMALL_SAMPLE else list(map(seeds_of, leaf_jobs))
        used, entry_of = _compact(_route(vectors, leaves, seeds))
        leaf_of = np.repeat(np.arange(len(seeds)), [len(group) for group in seeds])[used]

        features = summarise(vectors, entry_of, len(used))
        capacity, branching = 2 * (entries + leaf_count), max(4, 2 * leaf_count, *map(len, seeds))
        threshold = float(np.sqrt(features.variances.max()))
        tree = cls.empty(vectors.shape[1], capacity, branching, threshold)
        tree._plant(features, _compact(leaf_of)[1])
        tree.entry_of, tree.loaded = entry_of, len(vectors)
        return tree

    @property
    def images(self) -> int:
        return len(self.entry_of)

    @property
    def capacity(self) -> int:
        return len(self.arrays.counts) - len(self.arrays.children)

    @property
    def entries(self) -> Summaries:
        return Summaries(*self.arrays[:3]).take(slice(int(self.arrays.state[ENTRIES])))

    def insert(self, vectors: Floats) -> None:
        """Add (m, d) vectors one by one. A full tree is rebuilt with a larger threshold."""
        while len(vectors):
            placed = self._insert(Summaries.of_points(vectors))
            self.entry_of = np.concatenate([self.entry_of, placed])
            vectors = vectors[len(placed) :]
            if len(vectors):
                self._condense()

    def extended(self, vectors: Floats) -> "CFTree":
        """The tree for all of `vectors`, whose first rows this one holds. It is not changed."""
        if len(vectors) > 2 * self.loaded:  # the entries were placed for a different collection
            return CFTree.load(vectors)
        arrays = TreeArrays._make(array.copy() for array in self.arrays)
        tree = CFTree(arrays, self.threshold, self.entry_of, self.loaded)
        tree.insert(vectors[len(self.entry_of) :])
        return tree

    def to_arrays(self) -> dict[str, np.ndarray]:
        scalars = {"threshold": np.array(self.threshold), "loaded": np.array(self.loaded)}
        return self.arrays._asdict() | scalars | {"entry_of": self.entry_of}

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "CFTree":
        arrays = TreeArrays(*(saved[name] for name in TreeArrays._fields))
        return cls(arrays, float(saved["threshold"]), saved["entry_of"], int(saved["loaded"]))

    def _insert(self, features: Summaries) -> Ints:
        counts, means, scatters = features
        placed = np.empty(len(counts), np.int32)
        done = insert_features(
            self.arrays, counts, read_only(means), scatters, float(self.threshold), placed
        )
        return placed[:done]

    def _condense(self) -> None:
        """Raise the threshold and insert the entries themselves into a fresh tree."""
        old = self.entries
        gaps = squared_distances(old.means, old.means)
        np.fill_diagonal(gaps, np.inf)
        other = gaps.argmin(axis=1)
        total = old.counts + old.counts[other]
        between = old.counts * old.counts[other] / total * gaps.min(axis=1)
        radii = np.sqrt((old.scatters + old.scatters[other] + between) / total)
        # Enough for a quarter of the entries to join their neighbours, and always more.
        self.threshold = max(float(np.quantile(radii, 0.25)), 1.02 * self.threshold, 1e-12)
        branching = self.arrays.children.shape[1] - 1
        self.arrays = CFTree.empty(old.means.shape[1], self.capacity, branching).arrays
        self.entry_of = self._insert(old)[self.entry_of]

    def _plant(self, entries: Summaries, leaf_of: Ints) -> None:
        """Lay out a tree of two levels: the root, the leaves, and their entries."""
        tree, leaf_count = self.arrays, int(leaf_of.max()) + 1
        leaves = entries.pooled(leaf_of, leaf_count)
        root = leaves.pooled(np.zeros(leaf_count, int), 1)
        for start, features in [
            (0, entries),
            (self.capacity, leaves),
            (self.capacity + leaf_count, root),
        ]:
            for target, values in zip(tree[:3], features, strict=True):
                target[start : start + len(values)] = values
        families = [*members_of(leaf_of, leaf_count), self.capacity + np.arange(leaf_count)]
        for node, rows in enumerate(families):
            tree.children[node, : len(rows)], tree.child_counts[node] = rows, len(rows)
        tree.state[[ENTRIES, NODES, ROOT]] = len(leaf_of), leaf_count + 1, leaf_count


def default_entries(images: int) -> int:
    wanted = np.clip(images // IMAGES_PER_ENTRY, MIN_LOADED_ENTRIES, MAX_LOADED_ENTRIES)
    return int(min(images, wanted))


def _centres(points: Floats, k: int, rng: np.random.Generator) -> Floats:
    if k >= len(points):
        return np.unique(points, axis=0)
    if len(points) > 256 * k:
        points = points[rng.choice(len(points), 256 * k, replace=False)]
    return centres_of(points, kmeans(points, k, rng, iterations=8, greedy=False))


def _route(vectors: Floats, leaves: Floats, seeds: list[Floats]) -> Ints:
    """Descend with many vectors at once: to the nearest leaf, then to its nearest seed."""
    first_seed = np.cumsum([0, *map(len, seeds)])

    def descend(block: slice) -> Ints:
        part = vectors[block]
        result = np.empty(len(part), np.int32)
        for leaf, rows in enumerate(members_of(nearest_centre(part, leaves), len(leaves))):
            result[rows] = first_seed[leaf] + nearest_centre(part[rows], seeds[leaf])
        return result

    return np.concatenate(each(descend, blocks(len(vectors), vectors.shape[1] // 4)))


def _compact(labels: Ints) -> tuple[Ints, Ints]:
    """The labels in use, and all labels renumbered from 0 up."""
    in_use = np.bincount(labels) > 0
    return np.flatnonzero(in_use), (np.cumsum(in_use, dtype=np.int32) - 1)[labels]
