"""Squared Euclidean distances between float32 rows."""

import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints, Numbers, blocks


@kernel
def dot(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for axis in range(len(a)):
        total += a[axis] * b[axis]
    return float(total)


@kernel
def squared_distance(a: Floats, b: Floats) -> float:
    total = np.float32(0)
    for axis in range(len(a)):
        gap = np.float32(a[axis] - b[axis])
        total += gap * gap
    return float(total)


@kernel
def squared_distances_to(points: Numbers, target: Floats) -> Floats:
    """(n,) distances from each of (n, d) points, or one-byte codes, to one (d,) target."""
    result = np.empty(len(points), np.float32)
    for row in range(len(points)):
        result[row] = squared_distance(points[row], target)
    return result


def squared_norms(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points)


def middle(points: Floats) -> Floats:
    """(d,) the median of a few rows: an origin that, unlike the mean, no outlier drags away."""
    rows = np.sort(points[:: 1 + len(points) // 10], axis=0)
    if not len(rows):
        return np.zeros(points.shape[1], np.float32)
    low, high = rows[(len(rows) - 1) // 2], rows[len(rows) // 2]
    nearer_zero = np.minimum(np.maximum(low, 0), high)  # of two rows, one may be the outlier
    return nearer_zero if rows.dtype.kind == "f" else nearer_zero.astype(float)


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(len(a), len(b)) distances, by one matrix product."""
    origin = middle(b)  # far from zero, the expansion below would cancel
    a, b = a - origin, b - origin
    result = a @ (-2 * b.T)
    result += squared_norms(a)[:, None]
    result += squared_norms(b)
    return np.maximum(result, 0, out=result)


def nearest_centre(points: Floats, centres: Floats) -> Ints:
    """(n,) index of each point's nearest centre.

    With c' = c - o for any origin o, the nearest centre maximises x·c' - (o·c' + |c'|²/2),
    which is accurate far from zero without a centred copy of the points.
    """
    origin = middle(centres)
    shifted = (centres - origin).astype(np.float32)
    offset = shifted @ origin + squared_norms(shifted) / 2
    nearest = np.empty(len(points), np.int32)
    for block in blocks(len(points), len(centres)):
        closeness = points[block] @ shifted.T
        closeness -= offset
        nearest[block] = closeness.argmax(axis=1)
    return nearest
