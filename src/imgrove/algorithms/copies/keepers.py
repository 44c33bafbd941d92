"""Groups copies: images that are near in a feature space, and alike pixel by pixel."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache, partial
from itertools import product, starmap
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from PIL import Image

from imgrove.algorithms.collection import Collection
from imgrove.algorithms.copies.alignment import SIDE, compare, pyramid
from imgrove.algorithms.tree.pairs import close_pairs
from imgrove.base.arrays import Floats, Ints, blocks, thinned
from imgrove.base.threads import in_order

if TYPE_CHECKING:
    from imgrove.algorithms.copies.scrutiny import Overlay

NEIGHBOURS = 6
# As shares of the typical distance between two images:
CANDIDATE_REACH, SAME_VECTOR = 0.65, 0.002
LIMITS = (0.06, 0.12, 8.0)  # on the three mismatches of `compare`
LOOKS = (224, 1024)  # least sides: most pictures that differ are told apart at the cheaper one
TRIED_GROUPS = 4  # for each image
# Of a group's first picture, against a copy of its whole frame and against a crop of it:
SAME_DETAIL, LEAST_DETAIL = 0.9, 0.6


class Pictures(Protocol):
    def small(self, image: int) -> Image.Image | None:
        """Its thumbnail, or None if there is no picture of it."""

    def pixels(self, image: int, least_side: int) -> tuple[Ints, bool] | None:
        """(height, width, 3) from its file, and whether that is the full size."""

    def rank(self, image: int) -> tuple[int, ...]:
        """Higher for the better copy."""

    def may_be_copies(self, first: int, second: int) -> bool:
        """By what their files say of themselves."""

    def covers(self, keeper: int, image: int) -> bool:
        """Whether the image's file holds nothing, beside its picture, that the keeper's lacks."""


class Copies(NamedTuple):
    keepers: Ints  # (n,) the image that shows all that this one does: itself, if no other
    kin: Ints  # (n,) equal for images that agree wherever they overlap

    @classmethod
    def of_vectors(cls, collection: Collection) -> "Copies":
        """Without pictures, only vectors that all but coincide are copies."""
        kin = _components(_candidates(collection, SAME_VECTOR), len(collection))
        return cls(np.unique(kin, return_index=True)[1][kin], kin)

    @classmethod
    def of_pictures(cls, collection: Collection, pictures: Pictures, skipped: Ints) -> "Copies":
        images = len(collection)
        # So few images say little about what is typical.
        pairs = _candidates(collection, np.inf if images < 1000 else CANDIDATE_REACH)
        pairs = pairs[~np.isin(pairs, skipped).any(axis=1)]
        # Pairs from one corner of the tree share their images, which saves decoding.
        nearby = np.argsort(collection.tree.entry_of[pairs].min(axis=1), kind="stable")
        pairs = _alike_when_small(pairs[nearby], pictures)
        families = defaultdict[int, list[list[int]]](list)
        for family, pair in zip(
            _components(pairs, images)[pairs[:, 0]], pairs.tolist(), strict=True
        ):
            families[family].append(pair)
        keepers, matches = np.arange(images), []
        for family in in_order(partial(_Family, pictures), families.values()):
            keepers[list(family.keepers)] = list(family.keepers.values())
            matches += family.matches
        return cls(keepers, _components(np.array(matches, int).reshape(-1, 2), images))

    @property
    def images(self) -> int:
        return len(self.keepers)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self._asdict()

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> "Copies":
        return cls(saved["keepers"], saved["kin"])


class _Family:
    """Sorts images that look alike when small into groups of true copies.

    Each is checked against its group's keeper, and never joins through a third: a small copy
    could match both an empty frame and the frame with an animal in it.
    """

    def __init__(self, pictures: Pictures, pairs: list[list[int]]) -> None:
        self._pictures, self.keepers = pictures, dict[int, int]()
        self.matches: list[tuple[int, int]] = []
        self._groups: dict[int, list[int]] = {}  # by keeper
        neighbours = defaultdict[int, list[int]](list)  # the likest first
        for first, second in pairs:
            neighbours[first].append(second)
            neighbours[second].append(first)
        self._pixels = lru_cache(2 * len(LOOKS) * TRIED_GROUPS)(pictures.pixels)
        for image in sorted(neighbours, key=pictures.rank, reverse=True):
            self._place(image, neighbours[image])
        del self._pixels

    def _place(self, image: int, neighbours: list[int]) -> None:
        placed = [other for other in neighbours if other in self.keepers]
        keepers = [*dict.fromkeys(self.keepers[other] for other in placed)]
        self.keepers[image], self._groups[image] = image, [image]
        for keeper in keepers[:TRIED_GROUPS]:
            pairs = product(self._groups[keeper], self._groups[image])
            if not all(starmap(self._pictures.may_be_copies, pairs)):
                continue
            if not (laid := self._verified(image, keeper)):
                continue
            self.matches.append((image, keeper))
            if self._can_go(image, keeper, laid):
                self._join(image, keeper)
                return
            if self._can_go(keeper, image, laid.swapped()):
                self._join(keeper, image)

    def _can_go(self, image: int, keeper: int, laid: "Overlay") -> bool:
        """Whether nothing is lost with the image, which is the overlay's first picture."""
        least_detail = SAME_DETAIL if laid.second_is_whole else LEAST_DETAIL
        if not laid.first_is_whole or laid.detail < least_detail:
            return False
        is_shown = laid.is_close_throughout() and not laid.first_is_sharper()
        return is_shown and self._pictures.covers(keeper, image)

    def _join(self, keeper: int, better: int) -> None:
        members = self._groups.pop(keeper)
        self._groups[better] += members
        self.keepers |= dict.fromkeys(members, better)

    def _verified(self, image: int, keeper: int) -> "Overlay | None":
        from imgrove.algorithms.copies.scrutiny import are_alike, overlay

        pair = np.array([image, keeper])
        (mismatches,), (warp,) = _compared(pair[None], self._pictures)
        if not np.isfinite(mismatches).all():
            return None
        for least_side in LOOKS:
            first, second = self._pixels(image, least_side), self._pixels(keeper, least_side)
            if not (first and second and are_alike(laid := overlay(first[0], second[0], warp))):
                return None
            if first[1] and second[1]:
                break
        return laid


def _candidates(collection: Collection, reach: float) -> Ints:
    vectors = collection.vectors
    typical = np.sqrt(2 * vectors[thinned(np.arange(len(vectors)), 4096)].var(axis=0).sum())
    distance = reach if reach == np.inf else typical * reach
    return close_pairs(vectors, collection.tree, NEIGHBOURS, distance)


def _components(pairs: Ints, images: int) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (images, images))
    return connected_components(graph, directed=False)[1]


def _alike_when_small(pairs: Ints, pictures: Pictures) -> Ints:
    """The likest first."""
    parts = in_order(lambda part: _compared(pairs[part], pictures)[0], blocks(len(pairs), 4096))
    mismatches = np.concatenate([np.empty((0, len(LIMITS))), *parts])
    passing = np.flatnonzero((mismatches <= LIMITS).all(axis=1))
    return pairs[passing[np.argsort(mismatches[passing, 0], kind="stable")]]


def _compared(pairs: Ints, pictures: Pictures) -> tuple[Floats, Floats]:
    """As `compare`. An image without a picture is like no other."""
    images, places = np.unique(pairs, return_inverse=True)
    places = places.reshape(-1, 2)
    squares, seen = np.zeros((len(images), SIDE, SIDE, 3), np.uint8), np.zeros(len(images), bool)
    for place, image in enumerate(images.tolist()):
        if small := pictures.small(image):
            squares[place] = np.asarray(small.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
            seen[place] = True
    mismatches, warps = compare(*pyramid(squares), places)
    mismatches[~seen[places].all(axis=1)] = np.inf
    return mismatches, warps
