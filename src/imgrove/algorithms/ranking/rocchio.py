"""Search method `rocchio`: move the query towards the relevant images and away from the rest."""

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances_to
from imgrove.algorithms.numerics.summaries import read_only
from imgrove.algorithms.ranking.protocol import Marks, Space
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base.arrays import Bools, Floats, Ints


class Rocchio:
    """The query is twice the relevant mean less the irrelevant one. Spaces count equally."""

    def __init__(self, spaces: list[Space], *, seed: int) -> None:
        self._spaces = spaces

    def rank(self, marks: Marks, hidden: Bools, wanted: Ints, count: int) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(~hidden)
        scores = np.zeros(len(rows))
        for space in self._spaces if marks.relevant else []:
            query = space.vectors(marks.relevant).mean(axis=0)
            if marks.irrelevant:
                query += query - space.vectors(marks.irrelevant).mean(axis=0)
            gaps = squared_distances_to(read_only(space.collection.vectors), read_only(query))
            scores += 1 - gaps[rows] / 2 / (max(gaps.mean(), 1e-30) if self._spaces[1:] else 1)
        return rows, scores

    def draw(self, marks: Marks, rows: Ints, scores: Floats, count: int) -> Ints:
        return smallest(-scores, count)
