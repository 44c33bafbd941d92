"""Colour segmentation by mean shift in position and LUV (Comaniciu and Meer, 2002)."""

import cv2
import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.regions import merge_alike, renumbered
from imgrove.algorithms.numerics.summaries import summarise
from imgrove.base.arrays import Floats, Ints

SPATIAL, RANGE = 4, 9.0  # bandwidths, in pixels and in LUV
LEAST_SHARE = 0.003  # a smaller region joins a neighbour
MAX_REGIONS = 32
STEP = 1.4  # byte values for each unit of LUV, so that OpenCV's filter sees true distances


def mean_shift_regions(luv: Floats) -> Ints:
    """(h, w) labels for (h, w, 3) colours."""
    packed = np.rint((luv + np.array([0, 60, 90], np.float32)) * STEP).clip(0, 255).astype(np.uint8)
    stop = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 5, 1)
    modes = cv2.pyrMeanShiftFiltering(packed, SPATIAL, RANGE * STEP, maxLevel=0, termcrit=stop)
    modes = modes.reshape(-1, 3).astype(np.float32) / STEP
    pixels = np.arange(len(modes)).reshape(luv.shape[:2])
    a = np.concatenate([pixels[1:].ravel(), pixels[:, 1:].ravel()])
    b = np.concatenate([pixels[:-1].ravel(), pixels[:, :-1].ravel()])
    order = np.argsort(np.linalg.norm(modes[a] - modes[b], axis=1).astype(np.uint8), kind="stable")
    labels = renumbered(_basins(modes, a[order], b[order], LEAST_SHARE * len(modes)))
    means = summarise(luv.reshape(-1, 3), labels, labels.max() + 1).means
    return merge_alike(labels.reshape(pixels.shape), means, RANGE / 2, MAX_REGIONS)


@kernel
def _basins(modes: Floats, a: Ints, b: Ints, least: float) -> Ints:
    """Along the edges, faintest first: join pixels whose modes agree, then absorb the specks."""
    parent, sizes = np.arange(len(modes)), np.ones(len(modes))
    for absorbing in range(2):
        for edge in range(len(a)):
            kept, lost = _root(parent, a[edge]), _root(parent, b[edge])
            if kept == lost:
                continue
            gap = 0.0
            for axis in range(3):
                gap += (modes[kept, axis] - modes[lost, axis]) ** 2
            if gap < (RANGE / 2) ** 2 or (absorbing and min(sizes[kept], sizes[lost]) < least):
                parent[lost] = kept
                sizes[kept] += sizes[lost]
                for axis in range(3):
                    shift = modes[lost, axis] - modes[kept, axis]
                    modes[kept, axis] += shift * sizes[lost] / sizes[kept]
    for pixel in range(len(parent)):
        parent[pixel] = _root(parent, pixel)
    return parent


@kernel
def _root(parent: Ints, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node
