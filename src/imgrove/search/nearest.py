"""The images nearest to one query."""

from typing import Any, NamedTuple

import numpy as np

from imgrove import checks
from imgrove.arrays import Bools, Floats, Ints
from imgrove.clustering.adaptive.codes import codes_of
from imgrove.clustering.protocol import Collection, Likeness
from imgrove.contents import Contents
from imgrove.duplicates.groups import redundant
from imgrove.errors import InputError
from imgrove.features.protocol import Description, SetSpace
from imgrove.grouping.state import State
from imgrove.images.cropping import Box
from imgrove.index.neighbours import smallest
from imgrove.metadata.selection import selected
from imgrove.numerics.distances import squared_norms
from imgrove.queries import Hit, as_inputs, current_space, description, identify, stored_description
from imgrove.retrieval.dissimilarities import dissimilarities

RERANKED = 4096  # neighbours that a learned likeness reorders, in a larger library


class Scope(NamedTuple):
    """Which images a search may return, and whose idea of likeness it follows."""

    contents: Contents
    state: State | None = None
    inside: int | None = None
    outside: int | None = None
    collapse: bool = False
    learned: bool = True
    where: Any = None

    def likeness(self, collection: Collection) -> Likeness | None:
        if self.learned and (state := self.state) and state.collection is collection:
            return state.method.likeness(state.labels, state.feedback)
        return None

    def hidden(self, given: list[int], *collections: Collection) -> Bools:
        hidden = ~selected(self.contents, self.where)
        hidden[given] = True
        for images in (self.contents.absent, *(own.lacking for own in collections)):
            hidden[images] = True
        if self.inside is not None or self.outside is not None:
            if not self.state:
                raise InputError("inside and outside name a cluster, so they need a grouping.")
            if self.inside is not None:
                hidden |= self.state.labels != self.state.cluster(self.inside)
            if self.outside is not None:
                hidden |= self.state.labels == self.state.cluster(self.outside)
        return redundant(self.contents, given, hidden) if self.collapse else hidden


class Query(NamedTuple):
    example: Any  # an id, a path or a vector
    using: str
    region: Box | None = None


def nearest(
    scope: Scope, query: Query, k: int | None, radius: float | None, measure: str | None
) -> list[Hit]:
    contents, (example, using, region) = scope.contents, query
    collection = contents.collection(using)
    if radius is not None and not (isinstance(radius, int | float | np.number) and radius >= 0):
        raise InputError(f"radius must be a number from 0 up, not {radius!r}.")
    k = len(collection) if k is None else min(checks.whole_number(k, "k", 1), len(collection))
    image = identify(contents, example, [using])
    own = [image] if image is not None and isinstance(example, int | np.integer) else []
    if image is None or region:
        image, given = None, description(contents, example, using, region)
    else:
        given = stored_description(collection, image)
    if scope.collapse and radius is not None:  # the copy that is kept must be one within reach
        hidden = np.ones(len(collection), bool)
        reached = nearest(scope._replace(collapse=False), query, None, radius, measure)
        hidden[[hit.id for hit in reached]] = False
        hidden = redundant(contents, own, hidden)
    else:
        hidden = scope.hidden(own, collection)

    likeness = None if region else scope.likeness(collection)
    units = contents.units(using)
    if measure is not None:
        distances = dissimilarities(measure, units.undone(given.vector), contents.vectors(using))
        rows = smallest(np.where(hidden, np.inf, distances), k)
        hits, distances = _hits(rows, -distances[rows]), distances[rows]
    elif given.sets is not None and not likeness:
        from imgrove.search.matching import best_matches

        space = current_space(contents, using)
        assert isinstance(space, SetSpace)
        hits = best_matches(collection, space, given, k, hidden, partly=bool(region))
        distances = np.array([1 - hit.score for hit in hits])
    else:
        if likeness:
            rows, gaps = _by_likeness(collection, likeness, given, image, k, hidden)
        else:
            rows, gaps = collection.nearest(given.vector, k, hidden)
            gaps = gaps if units.scale == 1 else gaps.astype(float) * units.scale**2
        hits, distances = _hits(rows, 1 - gaps / 2), np.sqrt(gaps)
    if radius is None:
        return hits
    # Rounding must not put an image out of its own reach.
    return [
        hit for hit, gap in zip(hits, distances, strict=True) if gap <= radius or hit.id == image
    ]


def _hits(rows: Ints, scores: Floats) -> list[Hit]:
    return list(map(Hit, rows.tolist(), scores.tolist()))


def _by_likeness(
    collection: Collection,
    likeness: Likeness,
    given: Description,
    image: int | None,
    k: int,
    hidden: Bools,
) -> tuple[Ints, Floats]:
    codes, rows = codes_of(collection), np.flatnonzero(~hidden)
    if image is None:
        target = codes.encode(as_inputs(collection, [given]))
    else:
        target = codes.positions(np.array([image]))
    if len(rows) > 8 * RERANKED:
        rows, _ = collection.nearest(given.vector, max(k, RERANKED), hidden)
    gaps = squared_norms(likeness(codes.positions(rows)) - likeness(target))
    best = smallest(gaps, k)
    return rows[best], gaps[best]
