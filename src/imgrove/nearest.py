"""The images nearest to one query."""

from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.adaptive.codes import codes_of
from imgrove.clustering.protocol import Collection, Likeness
from imgrove.contents import Contents
from imgrove.duplicates import redundant
from imgrove.errors import InputError
from imgrove.index.neighbours import scan, smallest
from imgrove.index.probing import EntryCodes
from imgrove.numerics.distances import squared_norms
from imgrove.queries import Hit, describe, identify
from imgrove.retrieval.dissimilarities import dissimilarities
from imgrove.state import State

EXACT_VALUES = 50_000 * 384  # a library of up to so many values is scanned whole
RERANKED = 4096  # neighbours that a learned likeness reorders, in a larger library


class Scope(NamedTuple):
    """Which images a search may return, and whose idea of likeness it follows."""

    contents: Contents
    state: State | None = None
    inside: int | None = None
    outside: int | None = None
    collapse: bool = False
    learned: bool = True

    def likeness(self, collection: Collection) -> Likeness | None:
        if self.learned and (state := self.state) and state.collection is collection:
            return state.method.likeness(state.labels, state.feedback)
        return None

    def hidden(self, given: list[int], images: int) -> Bools:
        hidden = np.zeros(images, bool)
        hidden[given], hidden[self.contents.absent] = True, True
        if self.inside is not None or self.outside is not None:
            if not self.state:
                raise InputError("inside and outside name a cluster, so they need a grouping.")
            if self.inside is not None:
                hidden |= self.state.labels != self.state.cluster(self.inside)
            if self.outside is not None:
                hidden |= self.state.labels == self.state.cluster(self.outside)
        return redundant(self.contents, given, hidden) if self.collapse else hidden


def nearest(
    scope: Scope, query: Any, using: str, k: int | None, radius: float | None, measure: str | None
) -> list[Hit]:
    collection = scope.contents.collection(using)
    if radius is not None and not (isinstance(radius, int | float | np.number) and radius >= 0):
        raise InputError(f"radius must be a number from 0 up, not {radius!r}.")
    k = len(collection) if k is None else min(checks.whole_number(k, "k", 1), len(collection))
    image = identify(scope.contents, query, [using])
    if image is None:
        given = describe(scope.contents, [query], using)
    else:
        given = [values[image : image + 1] for values in collection.inputs]
    own = [image] if image is not None and isinstance(query, int | np.integer) else []
    vector = given[0][0]
    if scope.collapse and radius is not None:  # the copy that is kept must be one within reach
        hidden = np.ones(len(collection), bool)
        reached = nearest(scope._replace(collapse=False), query, using, None, radius, measure)
        hidden[[hit.id for hit in reached]] = False
        hidden = redundant(scope.contents, own, hidden)
    else:
        hidden = scope.hidden(own, len(collection))

    if measure is not None:
        distances = np.where(hidden, np.inf, dissimilarities(measure, vector, collection.vectors))
        rows = smallest(distances, k)
        distances = distances[rows]
        scores = -distances
    else:
        if likeness := scope.likeness(collection):
            codes = codes_of(collection)
            target = codes.encode(given) if image is None else codes.positions(np.array([image]))
            rows = np.flatnonzero(~hidden)
            if len(rows) > 8 * RERANKED:
                rows, _ = _by_distance(collection, vector, max(k, RERANKED), hidden)
            gaps = squared_norms(likeness(codes.positions(rows)) - likeness(target))
            best = smallest(gaps, k)
            rows, gaps = rows[best], gaps[best]
        else:
            rows, gaps = _by_distance(collection, vector, k, hidden)
        distances, scores = np.sqrt(gaps), 1 - gaps / 2
    kept = distances <= (np.inf if radius is None else radius)
    kept |= rows == image  # rounding must not put an image out of its own reach
    return list(map(Hit, rows[kept].tolist(), scores[kept].tolist()))


def _by_distance(
    collection: Collection, vector: Floats, k: int, hidden: Bools
) -> tuple[Ints, Floats]:
    vectors = collection.vectors
    if vectors.size <= EXACT_VALUES:
        return scan(vectors, vector, k, hidden)
    codes = collection.derived(
        "probes", EntryCodes, lambda _: EntryCodes.of(collection.tree, vectors)
    )
    return codes.nearest(vectors, vector, k, hidden)
