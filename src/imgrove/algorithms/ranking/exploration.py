"""Methods `explore` and `compete`: strategies A and B of Cord, Fournier and Philipp-Foliguet."""

from functools import partial
from numbers import Real

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances, squared_norms
from imgrove.algorithms.ranking.dissimilarities import are_histograms
from imgrove.algorithms.ranking.protocol import Marks, Space
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base.arrays import Bools, Floats, Ints, blocks
from imgrove.base.errors import InputError

LMS_RATE = 0.1


def histogram_similarities(points: Floats, queries: Floats) -> Floats:
    """1 - L1, with L1 halved so that this stays between 0 and 1."""
    from scipy.spatial.distance import cdist

    return (1 - cdist(points, queries, "cityblock") / 2).clip(0)


def vector_similarities(points: Floats, queries: Floats, diameter: float) -> Floats:
    """From 0 to 1. For unit vectors, whose squared diameter is 4, it is (1 + cosine)/2."""
    return (1 - squared_distances(points, queries) / diameter).clip(0)


def fuse(sums: Floats, squares: Floats) -> Floats:
    """The barycentre of equation 2: a mean of similarities, each weighted by itself."""
    return squares / sums.clip(1e-12)


class _MultipleQuery:
    """One space's running sums over the query images, so that a round costs only its new ones."""

    def __init__(self, space: Space) -> None:
        vectors = space.collection.vectors
        diameter = 4 * max(float(squared_norms(vectors).max()), 1e-30)
        self._between = partial(vector_similarities, diameter=diameter)
        if are_histograms(vectors):
            self._between = partial(histogram_similarities)
        self._space, self._query = space, set[int]()
        self._sums, self._squares = np.zeros((2, len(vectors)))

    def fused(self, query: list[int]) -> Floats:
        """(n,) every image's similarity to the query."""
        vectors = self._space.collection.vectors
        if self._query - set(query):  # a mark was changed
            self._query, self._sums[:], self._squares[:] = set(), 0, 0
        if added := [row for row in query if row not in self._query]:
            points = self._space.vectors(added)
            for part in blocks(len(vectors), max(vectors.shape[1], len(added))):
                similarities = self._between(vectors[part], points)
                self._sums[part] += similarities.sum(axis=1)
                self._squares[part] += (similarities**2).sum(axis=1)
        self._query = set(query)
        return fuse(self._sums, self._squares)

    def left_out(self, rows: list[int], query: list[int]) -> Floats:
        """The similarity of each of `rows` to the query without itself."""
        similarities = self._between(self._space.vectors(rows), self._space.vectors(query))
        similarities[np.equal.outer(rows, query)] = 0
        return fuse(similarities.sum(axis=1), (similarities**2).sum(axis=1))


class Compete:
    """Strategy B: the query stays as it began, and the marks only weigh the feature spaces."""

    def __init__(self, spaces: list[Space], *, seed: int) -> None:
        self._queries = [_MultipleQuery(space) for space in spaces]
        self._learned: set[tuple[int, int]] = set()
        self.weights = np.full(len(spaces), 1 / len(spaces))

    def rank(self, marks: Marks, hidden: Bools, wanted: Ints, count: int) -> tuple[Ints, Floats]:
        rows, query = np.flatnonzero(~hidden), self._query(marks)
        if query:
            self._learn(marks, query)
        return rows, self.weights @ np.array([space.fused(query)[rows] for space in self._queries])

    def draw(self, marks: Marks, rows: Ints, scores: Floats, count: int) -> Ints:
        return smallest(-scores, count)

    def _query(self, marks: Marks) -> list[int]:
        return marks.examples or marks.relevant[:1]

    def _learn(self, marks: Marks, query: list[int]) -> None:
        """One least-mean-squares step for each new mark: β ← max(0, β + μ(y - β·s)s)."""
        pairs = {(row, 1) for row in marks.relevant} | {(row, 0) for row in marks.irrelevant}
        # By row, so that the relevant and the irrelevant alternate.
        new = sorted(pair for pair in pairs - self._learned if pair[0] not in marks.examples)
        self._learned = pairs
        if new:
            rows = [row for row, _ in new]
            similarities = np.array([space.left_out(rows, query) for space in self._queries]).T
            for (_, target), s in zip(new, similarities, strict=True):
                self.weights = (self.weights + LMS_RATE * (target - self.weights @ s) * s).clip(0)


class Explore(Compete):
    """Strategy A: every relevant image joins the query, and images are drawn, not ranked.

    In round j the temperature is `temperature` × `cooling`**j deviations of the scores.
    """

    def __init__(
        self, spaces: list[Space], *, seed: int, temperature: float = 0.5, cooling: float = 0.6
    ) -> None:
        numbers = isinstance(temperature, Real) and isinstance(cooling, Real)
        if not (numbers and 0 <= temperature < np.inf and 0 <= cooling <= 1):
            raise InputError("temperature must be 0 or more, and cooling from 0 to 1.")
        super().__init__(spaces, seed=seed)
        self._rng, self._temperature, self._cooling = (
            np.random.default_rng(seed),
            temperature,
            cooling,
        )

    def draw(self, marks: Marks, rows: Ints, scores: Floats, count: int) -> Ints:
        """The top of the scores plus Gumbel noise is a Boltzmann draw without replacement."""
        noise = self._temperature * (scores.std() or 1) * self._rng.gumbel(size=len(scores))
        self._temperature *= self._cooling
        return smallest(-(scores + noise), count)

    def _query(self, marks: Marks) -> list[int]:
        return marks.relevant
