"""Cuts a set of points in two."""

import numpy as np

from imgrove.algorithms.numerics.distances import dot
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.summaries import read_only
from imgrove.base.arrays import Bools, Floats


def bisect(points: Floats) -> tuple[Bools, float]:
    """Each point's side, and the share of the scatter that lies between the sides.

    This is 2-means started from a cut across the principal axis, so it needs no seed.
    """
    centred = read_only(points - points.mean(axis=0))
    sides, between = _two_means(centred)
    return sides, float(between / np.vdot(centred, centred)) if between else 0.0


@kernel
def _two_means(centred: Floats) -> tuple[Bools, float]:
    count, width = centred.shape
    axis, along = np.zeros(width, np.float32), np.zeros(count, np.float32)
    for row in range(count):
        along[row] = dot(centred[row], centred[row])
    along[along.argmax()] = 2 * along.max() * count  # start towards the farthest point
    for _ in range(6):
        _project(centred, along / max(np.abs(along).max(), np.float32(1e-30)), axis, along)
    sides, between = along > 0, 0.0
    for _ in range(20):
        size = sides.sum()
        if size == 0 or size == count:
            return np.zeros(count, np.bool_), 0.0
        # The points sum to zero, so the two means are axis/size and -axis/(count - size).
        _project(centred, sides.astype(np.float32), axis, along)
        square = dot(axis, axis)
        between = square * (1 / size + 1 / (count - size))
        previous, sides = sides, along > square * (1 / size - 1 / (count - size)) / 2
        if (sides == previous).all():
            break
    return sides, between


@kernel
def _project(points: Floats, weights: Floats, axis: Floats, along: Floats) -> None:
    """Set `axis` to the weighted sum of the points, and `along` to their products with it."""
    axis[:] = 0
    for row in range(len(points)):
        point, weight = points[row], weights[row]
        for column in range(len(axis)):
            axis[column] += weight * point[column]
    for row in range(len(points)):
        along[row] = dot(points[row], axis)
