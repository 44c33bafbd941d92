"""The images nearest to one query."""

from typing import Any, NamedTuple

import numpy as np

from imgrove.algorithms.codes import codes_of
from imgrove.algorithms.collection import Collection, Likeness
from imgrove.algorithms.numerics.distances import squared_norms
from imgrove.algorithms.ranking.dissimilarities import dissimilarities
from imgrove.algorithms.tree.neighbours import smallest
from imgrove.base import checks
from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.base.errors import InputError
from imgrove.features.protocol import Description, SetSpace
from imgrove.images.boxes import Box
from imgrove.search.copies.groups import redundant
from imgrove.search.examples import (
    Hit,
    as_inputs,
    current_space,
    description,
    identify,
    stored_description,
)
from imgrove.search.scope import Scope

RERANKED = 4096  # neighbours that a learned likeness reorders, in a larger library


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
    asked_with = [image] if image is not None and isinstance(example, int | np.integer) else []
    if image is None or region:
        image, given = None, description(contents, example, using, region)
    else:
        given = stored_description(collection, image)
    if scope.collapse and radius is not None:  # the copy that is kept must be one within reach
        hidden = np.ones(len(collection), bool)
        reached = nearest(scope._replace(collapse=False), query, None, radius, measure)
        hidden[[hit.id for hit in reached]] = False
        hidden = redundant(contents, asked_with, hidden)
    else:
        hidden = scope.hidden(asked_with, collection)

    likeness = None if region else scope.likeness(collection)
    units = contents.units(using)
    if measure is not None:
        distances = dissimilarities(measure, units.undone(given.vector), contents.vectors(using))
        rows = smallest(np.where(hidden, np.inf, distances), k)
        hits, distances = _hits(rows, -distances[rows]), distances[rows]
    elif given.sets is not None and not likeness:
        from imgrove.search.sets import best_matches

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
