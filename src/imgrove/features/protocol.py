"""What a feature space is."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from imgrove.base.arrays import Floats, Ints
from imgrove.images.picture import Picture

if TYPE_CHECKING:
    from imgrove.algorithms.numerics.mallows import Matching, WeightedSets

Lines = list[Floats]  # each (points, 2), in fractions of a picture's width and height


class Recipe(NamedTuple):
    """All that decides a space's values. Vectors of different recipes are never mixed."""

    width: int
    details: dict[str, int]  # the width of each detail
    settings: dict[str, Any]  # model revision, preprocessing, precision
    set_bytes: int = 0  # the size of an image's packed sets

    @property
    def imported(self) -> bool:
        """Whether the vectors came from outside, so that no picture can be described."""
        return "imported" in self.settings


class Description(NamedTuple):
    """An image in one feature space.

    Distances are taken between vectors. Details are further views of the image (colour,
    texture, size) that a learner may use where the person's decisions show that they matter.
    """

    vector: Floats
    details: dict[str, Floats]
    sets: Ints | None = None  # bytes that a SetSpace can unpack


class FeatureSpace(Protocol):
    recipe: Recipe

    def prepare(self) -> None:
        """Do whatever is slow and needed once, such as fetching a model."""

    def describe(self, picture: Picture) -> Description:
        """Depends on the picture alone. Called after `prepare`, from many threads at once."""


@runtime_checkable
class BatchSpace(Protocol):
    """A feature space that may describe pictures faster if it first sees several at once."""

    def batch_size(self) -> int: ...

    def anticipate(self, pictures: list[Picture]) -> None: ...


def batch_size(spaces: Iterable[FeatureSpace]) -> int:
    return max((space.batch_size() for space in spaces if isinstance(space, BatchSpace)), default=1)


@runtime_checkable
class TextSpace(Protocol):
    """A feature space in which words have vectors too."""

    def embed_text(self, text: str) -> Floats: ...


@runtime_checkable
class LearnedSpace(Protocol):
    """A feature space that describes nothing until it has a dictionary, learned from images."""

    def sample(self, picture: Picture) -> Floats: ...

    def learn(self, samples: list[Floats]) -> Floats: ...

    def with_dictionary(self, dictionary: Floats) -> FeatureSpace: ...


@runtime_checkable
class SetSpace(Protocol):
    """A feature space in which an image is also one or more weighted sets."""

    matching: "Matching"

    def unpack(self, rows: Ints) -> "list[WeightedSets]":
        """Each kind of set, from (n, set_bytes) bytes."""

    def outlines(self, picture: Picture) -> dict[str, Lines]:
        """What the points of each kind of set stand for."""


@runtime_checkable
class PartSpace(Protocol):
    """A SetSpace that can find a thing within an image, and say where."""

    def boxes(self, rows: Ints) -> Floats:
        """(n, m, 4) the left, top, right and bottom of each point of the first set."""


def packed(layout: np.dtype, **fields: Floats) -> Ints:
    """The bytes of one record. Fields with too few rows are filled up with zeros."""
    record = np.zeros(1, layout)
    for name, values in fields.items():
        record[name][0, : len(values)] = values
    return record.view(np.uint8)


class WithoutModel:
    def prepare(self) -> None:
        """There is nothing to fetch."""
