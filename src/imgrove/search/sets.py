"""Search in a feature space whose images are weighted sets."""

import numpy as np

from imgrove.algorithms.collection import Collection
from imgrove.algorithms.ranking.set_matches import SetIndex
from imgrove.base.arrays import Bools, Floats, Ints, thinned
from imgrove.features.protocol import Description, PartSpace, SetSpace
from imgrove.images.boxes import Box
from imgrove.search.examples import Hit

EXACT_IMAGES = 50_000  # in a larger library, vectors choose the candidates
CANDIDATES, BACKGROUND = 16_384, 4096
AREA_OVERHEAD = 0.15  # of an image, added to each box, or the densest part would win alone


def best_matches(
    collection: Collection, space: SetSpace, query: Description, k: int, hidden: Bools, partly: bool
) -> list[Hit]:
    """Scored by 1 less the distance. With `partly`, the query may fill a part of an image."""
    sets = collection.sets
    assert sets is not None and query.sets is not None  # noqa: PT018

    def index_of(rows: Ints) -> SetIndex:
        described = np.setdiff1d(rows, collection.lacking)
        return SetIndex(lambda images: space.unpack(sets[images]), described, space.matching)

    if len(collection) > EXACT_IMAGES:
        near = collection.nearest(query.vector, max(k, CANDIDATES), hidden)[0]
        # A sample stands for the rest, of which only the greatest distance is needed.
        index = index_of(np.union1d(near, thinned(np.arange(len(collection)), BACKGROUND)))
    else:
        index = collection.remembered("sets", lambda: index_of(np.arange(len(collection))))
    wanted = space.unpack(query.sets[None])
    if not (partly and isinstance(space, PartSpace)):
        rows, distances = index.nearest(wanted, k, hidden)
        return list(map(Hit, rows.tolist(), (1 - distances).tolist()))
    rows, distances, received = index.containing(wanted, k, hidden)
    regions = map(_enclosing, space.boxes(sets[rows]), received)
    return list(map(Hit, rows.tolist(), (1 - distances).tolist(), regions))


def _enclosing(boxes: Floats, received: Floats) -> Box:
    """Around the parts that take much of the query in little room.

    A query's backdrop also matches backdrop far from its subject, so a box that had to hold a
    fixed share of the query would often span the image.
    """
    # A row for each choice of parts: those before, and each of them with one more part.
    starts, ends, shares = np.full((1, 2), np.inf), np.full((1, 2), -np.inf), np.zeros(1)
    for part in np.flatnonzero(received > 0):
        starts = np.vstack([starts, np.minimum(starts, boxes[part, :2])])
        ends = np.vstack([ends, np.maximum(ends, boxes[part, 2:])])
        shares = np.concatenate([shares, shares + received[part]])
    sizes = ends - starts
    best = np.argmax(shares / (sizes.prod(axis=1) + AREA_OVERHEAD))
    left, top = starts[best].tolist()
    width, height = sizes[best].tolist()
    return left, top, width, height
