"""All images in one feature space: what clustering and search both work on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar, cast

import numpy as np

from imgrove.algorithms.tree.cftree import CFTree
from imgrove.algorithms.tree.neighbours import scan
from imgrove.algorithms.tree.probes import EntryCodes
from imgrove.base.arrays import Bools, Floats, Ints

EXACT_VALUES = 50_000 * 384  # a library of up to so many values is scanned whole

Positions = Callable[[Ints], Floats]  # images -> their coordinates
# Images from outside the library, laid out like `Collection.inputs`. An unknown value is NaN.
Strangers = list[Floats]
# From the positions of codes to points, of about unit length, whose distances were learned.
Likeness = Callable[[Floats], Floats]


class Derived(Protocol):
    """Arrays that are computed from a whole collection, and extended as it grows."""

    @property
    def images(self) -> int: ...

    @classmethod
    def from_arrays(cls, saved: Mapping[str, np.ndarray]) -> Self: ...

    def to_arrays(self) -> dict[str, np.ndarray]: ...


Product = TypeVar("Product", bound=Derived)
Kept = TypeVar("Kept")


class Shelf(Protocol):
    """Somewhere to keep derived arrays between runs."""

    def load_derived(self, name: str) -> dict[str, np.ndarray] | None: ...

    def save_derived(self, name: str, arrays: Mapping[str, np.ndarray]) -> None: ...

    def unload(self, arrays: list[Floats]) -> None:
        """These have been read through, and need not stay in memory."""


@dataclass
class Collection:
    """All images in one feature space, and what is derived from them."""

    vectors: Floats  # (n, d)
    details: dict[str, Floats] = field(default_factory=dict)  # each (n, width)
    shelf: Shelf | None = None
    sets: Ints | None = None  # (n, bytes) packed weighted sets
    lacking: Ints = field(default_factory=lambda: np.empty(0, int))  # images with no vector
    _derived: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def inputs(self) -> list[Floats]:
        return [self.vectors, *self.details.values()]

    @property
    def tree(self) -> CFTree:
        return self.derived(
            "tree",
            CFTree,
            lambda old: old.extended(self.vectors) if old else CFTree.load(self.vectors),
        )

    def nearest(self, vector: Floats, k: int, hidden: Bools) -> tuple[Ints, Floats]:
        """The k nearest images and their squared distances. Exact, unless there are very many."""
        if self.vectors.size <= EXACT_VALUES:
            return scan(self.vectors, vector, k, hidden)
        codes = self.derived("probes", EntryCodes, lambda _: EntryCodes.of(self.tree, self.vectors))
        return codes.nearest(self.vectors, vector, k, hidden)

    def remembered(self, name: str, make: Callable[[], Kept]) -> Kept:
        """Like `derived`, for what is kept only in memory."""
        if name not in self._derived:
            self._derived[name] = make()
        return cast(Kept, self._derived[name])

    def derived(
        self, name: str, kind: type[Product], make: Callable[[Product | None], Product]
    ) -> Product:
        """From memory, the shelf, or `make`, which is given any version for fewer images."""
        if name not in self._derived:
            saved = self.shelf.load_derived(name) if self.shelf else None
            product = kind.from_arrays(saved) if saved else None
            if product is None or product.images != len(self):
                product = make(product if product and product.images < len(self) else None)
                if self.shelf:
                    self.shelf.save_derived(name, product.to_arrays())
                    self.shelf.unload(self.inputs)
            self._derived[name] = product
        return cast(Product, self._derived[name])
