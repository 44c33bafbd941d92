"""Exact nearest neighbours."""

import numpy as np

from imgrove.algorithms.numerics.distances import squared_distances_to
from imgrove.algorithms.numerics.summaries import read_only
from imgrove.base.arrays import Bools, Floats, Ints


def smallest(values: Floats, k: int) -> Ints:
    """The positions of the k smallest finite values, in order; ties go by position."""
    rows = np.arange(len(values))
    if k < len(values):
        rows = np.flatnonzero(values <= np.partition(values, k - 1)[k - 1])
    rows = rows[np.argsort(values[rows], kind="stable")[:k]]
    return rows[values[rows] < np.inf]


def scan(vectors: Floats, query: Floats, k: int, hidden: Bools) -> tuple[Ints, Floats]:
    """The k rows nearest to `query` that are not `hidden`, with their squared distances."""
    gaps = squared_distances_to(read_only(vectors), read_only(query))
    gaps[hidden] = np.inf
    rows = smallest(gaps, k)
    return rows, gaps[rows]
