"""What a feature space is."""

from typing import NamedTuple, Protocol, runtime_checkable

from imgrove.arrays import Floats
from imgrove.images.decode import Picture


class Recipe(NamedTuple):
    """All that decides a space's values. Vectors of different recipes are never mixed."""

    width: int
    details: dict[str, int]  # the width of each detail
    settings: dict[str, str | int]  # model revision, preprocessing, precision


class Description(NamedTuple):
    """An image in one feature space.

    Distances are taken between vectors. Details are further views of the image (colour,
    texture, size) that a learner may use where the person's decisions show that they matter.
    """

    vector: Floats
    details: dict[str, Floats]


class FeatureSpace(Protocol):
    recipe: Recipe

    def prepare(self) -> None:
        """Do whatever is slow and needed once, such as fetching a model."""

    def describe(self, picture: Picture) -> Description:
        """Depends on the picture alone. Called after `prepare`, from many threads at once."""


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


class WithoutModel:
    def prepare(self) -> None:
        """There is nothing to fetch."""
