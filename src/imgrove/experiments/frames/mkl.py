"""Multispace KL (Cappelli, Maio and Maltoni): a given number of lines, fitted to all points."""

import numpy as np

from imgrove.algorithms.numerics.kmeans import kmeans
from imgrove.base.arrays import Floats, Ints

MAX_ITERATIONS = 100


def multispace_kl(points: Floats, lines: int, seed: int = 0) -> tuple[Floats, Ints]:
    """(m, 2, 2) segments, and each point's. A point joins the line that reconstructs it best.

    A line has no ends, so it takes points from anywhere along it.
    """
    labels = kmeans(points.astype(np.float32), lines, np.random.default_rng(seed))
    for _ in range(MAX_ITERATIONS):
        previous = np.unique(labels, return_inverse=True)[1]
        groups = [points[previous == line] for line in range(previous.max() + 1)]
        means = np.array([group.mean(axis=0) for group in groups])
        axes = np.array([np.linalg.eigh(np.cov(group.T, bias=True))[1] for group in groups])
        across, along = np.einsum("nla,lab->bnl", points[:, None] - means, axes)
        labels = np.abs(across).argmin(axis=1)
        if np.array_equal(labels, previous):
            break
    reach = [
        [end(along[previous == line, line]) for end in (min, max)] for line in range(len(means))
    ]
    return means[:, None] + np.array(reach)[..., None] * axes[:, None, :, 1], previous
