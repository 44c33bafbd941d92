"""A weighted set as one vector, whose distances follow a Gaussian kernel's between the sets."""

from functools import cache

import numpy as np

from imgrove.base.arrays import Floats


@cache
def fixed_normals(rows: int, columns: int) -> Floats:
    """Stored values depend on these, and only NumPy's old generator promises never to change."""
    return np.random.RandomState(0).standard_normal((rows, columns))


def mean_embedding(points: Floats, weights: Floats, width: int) -> Floats:
    """(width,) of unit length, from (m, d) points in units of the kernel's bandwidth."""
    phases = points @ fixed_normals(points.shape[1], width // 2)
    vector = np.concatenate([weights @ np.cos(phases), weights @ np.sin(phases)])
    return vector / np.linalg.norm(vector)
