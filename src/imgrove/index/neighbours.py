"""Exact nearest neighbours."""

import numpy as np

from imgrove.arrays import Floats, Ints
from imgrove.numerics.distances import squared_distances_to
from imgrove.numerics.summaries import read_only


def nearest_rows(vectors: Floats, query: Floats, k: int, hidden: Ints) -> tuple[Ints, Floats]:
    """The k rows nearest to `query` but not `hidden`, best first, with their similarities.

    Similarity is 1 - d²/2, which for unit vectors is the cosine.
    """
    gaps = squared_distances_to(read_only(vectors), read_only(query))
    gaps[hidden] = np.inf
    rows = np.argpartition(gaps, k)[:k] if k < len(gaps) else np.arange(len(gaps))
    rows = rows[np.lexsort((rows, gaps[rows]))]
    rows = rows[np.isfinite(gaps[rows])]
    return rows, 1 - gaps[rows] / 2
