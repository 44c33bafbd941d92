"""What a grouping method is, and what it is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeVar, cast, runtime_checkable

import numpy as np

from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.feedback import Feedback
from imgrove.clustering.outline import Positions
from imgrove.index.cftree import CFTree
from imgrove.index.neighbours import scan
from imgrove.index.probing import EntryCodes

EXACT_VALUES = 50_000 * 384  # a library of up to so many values is scanned whole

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
    """All images in one feature space, and what its groupings share."""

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


class GroupingMethod(Protocol):
    """Turns a collection and feedback into labels, and says what is worth showing.

    Labels are (n,) cluster ids. Results depend only on the arguments, the collection and the
    seed; whatever else an instance holds is a cache. So a grouping can be undone or reopened
    from its journal alone. The caller enforces pins and exclusions on what `regroup` returns.
    """

    def __init__(self, collection: Collection, *, seed: int) -> None: ...

    def start(self, k: int | None) -> Ints:
        """First labels, from 0 up, in at most k clusters. Without k, it chooses a number."""

    def regroup(self, labels: Ints, feedback: Feedback) -> Ints:
        """New labels, among the ids in `labels`.

        Those already follow the latest round: an image that it excluded is UNASSIGNED.
        """

    def place(self, labels: Ints, feedback: Feedback, images: Ints) -> Ints:
        """Labels for these images, which have none, if no other image moves."""

    def affinities(self, labels: Ints, feedback: Feedback, images: Ints) -> tuple[Ints, Floats]:
        """The ids of the clusters that have images, and (len(images), ids) how well each fits."""

    @property
    def positions(self) -> Positions:
        """From images to the (len(images), any) coordinates in which the method compares them."""

    def likeness(self, labels: Ints, feedback: Feedback) -> Likeness | None:
        """What the method has learned about which images are alike, if it learns that."""

    def confidence(self, labels: Ints, feedback: Feedback) -> Floats:
        """(n,) from 0 to 1: how sure each label is."""

    def priorities(self, labels: Ints, feedback: Feedback, fresh: Bools) -> Floats:
        """(max id + 1,) the worth of showing each cluster. `fresh` marks images never shown."""

    def choose(
        self, labels: Ints, feedback: Feedback, cluster: int, candidates: Ints, count: int
    ) -> Ints:
        """The `count` of a cluster's `candidates` to show, the surest first."""


@runtime_checkable
class Inquirer(Protocol):
    """A method that learns from answers about pairs of images."""

    def questions(self, labels: Ints, feedback: Feedback) -> list[tuple[int, int]]:
        """Pairs of which it would like to know whether they go together."""
