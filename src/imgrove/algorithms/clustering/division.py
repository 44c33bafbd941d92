"""Divides a cluster in two, and judges whether two sets of images are really apart."""

import numpy as np

from imgrove.algorithms.collection import Positions
from imgrove.algorithms.numerics.bisection import bisect
from imgrove.base.arrays import Bools, Floats, Ints, blocks, thinned

SAMPLE = 4096


def natural_halves(positions: Positions, members: Ints) -> Bools:
    """Each member's side of the best cut. All are on one side if they coincide."""
    points = positions(thinned(members, SAMPLE))
    sides, _ = bisect(points)
    if not sides.any():
        return np.zeros(len(members), bool)
    return _beyond(positions, members, *_boundary(points, sides))


def like_examples(positions: Positions, members: Ints, examples: Ints) -> Bools:
    """Which members share what sets `examples` apart from the rest.

    The direction is Fisher's discriminant, so that a larger but unrelated difference within
    the cluster does not take over. The cut is the best one along it.
    """
    points, given = positions(thinned(members, SAMPLE)), positions(examples)
    origin = points.mean(axis=0)
    points, given = points - origin, given - origin
    covariance = (points.T @ points).astype(float) / len(points)
    largest = np.linalg.eigvalsh(covariance)[-1]
    if largest <= 0:
        return np.zeros(len(members), bool)
    precision = np.linalg.inv(covariance + largest / 4 * np.eye(len(covariance)))
    target = given.mean(axis=0)
    for _ in range(3):
        direction = (precision @ target).astype(np.float32)
        along = points @ direction
        sides, _ = bisect(along[:, None])
        if not sides.any():
            return np.zeros(len(members), bool)
        cut = (along[sides].mean() + along[~sides].mean()) / 2
        target = np.concatenate([given, points[along > cut]]).mean(axis=0)
    alike, typical = along[along > cut], given.mean(axis=0) @ direction
    if typical > alike.mean() + 4 * alike.std():  # the examples are outliers, not a part
        cut = (typical + alike.mean()) / 2
    return _beyond(positions, members, direction, cut + origin @ direction)


def separation(points: Floats, sides: Bools | None = None) -> float:
    """How many deviations lie between two groups, or between the halves of the best cut.

    Halves of one Gaussian are 2.7 apart. In many dimensions any two small groups look far
    apart, so even rows find the direction and odd rows measure along it.
    """
    finding = bisect(points[::2])[0] if sides is None else sides[::2]
    if finding.all() or not finding.any():
        return np.nan
    direction, cut = _boundary(points[::2], finding)
    along = points[1::2] @ direction
    measuring = along > cut if sides is None else sides[1::2]
    a, b = along[measuring], along[~measuring]
    if min(len(a), len(b)) < 3:
        return np.nan
    return float((a.mean() - b.mean()) / max(np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2), 1e-30))


def _boundary(points: Floats, sides: Bools) -> tuple[Floats, float]:
    a, b = points[sides].mean(axis=0), points[~sides].mean(axis=0)
    return a - b, float((a - b) @ (a + b) / 2)


def _beyond(positions: Positions, members: Ints, direction: Floats, cut: float) -> Bools:
    parts = blocks(len(members), len(direction))
    return np.concatenate([positions(members[part]) @ direction > cut for part in parts])
