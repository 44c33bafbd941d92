"""Groups copies: images that are near in a feature space, and alike pixel by pixel."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from imgrove.arrays import Ints
from imgrove.clustering.outline import thinned
from imgrove.clustering.protocol import Collection
from imgrove.index.pairs import close_pairs
from imgrove.numerics.distances import blocks
from imgrove.numerics.threads import in_order
from imgrove.retrieval.alignment import compare, pyramid

NEIGHBOURS = 6
# As shares of the typical distance between two images:
CANDIDATE_REACH, SAME_VECTOR = 0.65, 0.002
LIMITS = (0.06, 0.12, 8.0)  # on the three mismatches of `compare`

Pictures = Callable[[Ints], Ints]  # images -> (len(images), 64, 64, 3) bytes


class Copies(NamedTuple):
    groups: Ints  # (n,) equal for copies

    @classmethod
    def of(cls, collection: Collection, pictures: Pictures | None) -> "Copies":
        """Without pictures, only vectors that all but coincide are copies."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        images, vectors = len(collection), collection.vectors
        typical = np.sqrt(2 * vectors[thinned(np.arange(images), 4096)].var(axis=0).sum())
        reach = typical * (CANDIDATE_REACH if pictures else SAME_VECTOR)
        if pictures and images < 1000:  # so few images say little about what is typical
            reach = np.inf
        pairs = close_pairs(vectors, collection.tree, NEIGHBOURS, reach)
        if pictures:
            # Pairs from one corner of the tree share their images, which saves decoding.
            nearby = np.argsort(collection.tree.entry_of[pairs].min(axis=1), kind="stable")
            pairs = _alike(pairs[nearby], pictures)
        graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (images, images))
        return cls(connected_components(graph, directed=False)[1])

    @property
    def images(self) -> int:
        return len(self.groups)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self._asdict()

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "Copies":
        return cls(**saved)


def _alike(pairs: Ints, pictures: Pictures) -> Ints:
    def check(part: slice) -> Ints:
        images, local = np.unique(pairs[part], return_inverse=True)
        mismatches = compare(*pyramid(pictures(images)), local.reshape(-1, 2))
        return pairs[part][(mismatches <= LIMITS).all(axis=1)]

    return np.concatenate([pairs[:0], *in_order(check, blocks(len(pairs), 4096))])
