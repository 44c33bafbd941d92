"""What a search method is, and what it is given."""

from typing import NamedTuple, Protocol

import numpy as np

from imgrove.algorithms.collection import Collection, Likeness, Strangers
from imgrove.base.arrays import Bools, Floats, Ints


class Space(NamedTuple):
    """One feature space of a search. Row n + i is the ith example from outside the library."""

    collection: Collection
    strangers: Strangers
    likeness: Likeness | None = None  # what a grouping has learned

    def vectors(self, rows: list[int]) -> Floats:
        known = self.collection.vectors
        found = [known[r] if r < len(known) else self.strangers[0][r - len(known)] for r in rows]
        return np.array(found, np.float32).reshape(len(rows), known.shape[1])


class Marks(NamedTuple):
    """Rows, each list in the order that it was given."""

    examples: list[int]  # what the search started from
    relevant: list[int]  # including the examples
    irrelevant: list[int]
    recent_precision: float  # the share of relevant images among the latest marks
    explore: float | None = None  # from 0 to 1, if the person has chosen how much


class SearchMethod(Protocol):
    def __init__(self, spaces: list[Space], *, seed: int) -> None: ...

    def rank(self, marks: Marks, hidden: Bools, wanted: Ints, count: int) -> tuple[Ints, Floats]:
        """Candidates that are not hidden, with `wanted` among them, and their scores.

        There are at least `count`, if so many are left.
        """

    def draw(self, marks: Marks, rows: Ints, scores: Floats, count: int) -> Ints:
        """Which `count` of these candidates to show, as positions in `rows`."""
