"""Colour-texture segmentation by JSEG (Deng and Manjunath, 2001).

Colours are quantised into classes. J measures how far apart the classes lie within a window,
so it is low inside an even texture and high at a border. Regions grow from its valleys, at
ever finer scales, and those with like colours are then merged.
"""

import heapq
from typing import cast

import cv2
import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import fcluster, linkage

from imgrove.algorithms.numerics.distances import nearest_centre
from imgrove.algorithms.numerics.kernels import kernel
from imgrove.algorithms.numerics.kmeans import centres_of, kmeans
from imgrove.algorithms.numerics.regions import merge_alike, renumbered
from imgrove.base.arrays import Bools, Floats, Ints

COLOURS, SAME_COLOUR = 16, 12.0  # at most so many classes, at least so far apart in LUV
SPACINGS = (4, 2, 1)  # between the 9 × 9 samples of a window: 33, 17 and 9 pixels across
LEAST_SEED = 32  # pixels, at a spacing of 1
THRESHOLDS = (-0.6, -0.4, -0.2, 0, 0.2, 0.4)  # deviations from a region's mean J
SAME_REGION = 0.4  # between histograms of classes
MAX_REGIONS = 16
WINDOW = np.argwhere(np.hypot(*np.mgrid[-4:5, -4:5]) < 4.6) - 4


def jseg_regions(luv: Floats) -> Ints:
    """(h, w) labels for (h, w, 3) colours."""
    classes = colour_classes(luv)
    scales = [j_image(classes, spacing) for spacing in SPACINGS]
    labels = np.zeros(classes.shape, np.int32)
    for scale, spacing in enumerate(SPACINGS):
        grown = _seeds(scales[scale], labels, LEAST_SEED * spacing**2)
        for j in scales[scale:-1]:
            _annex_valleys(j, grown, labels)
        _flood(scales[-1], grown, labels)
        labels = renumbered(grown)
    size = labels.max() + 1, classes.max() + 1
    counts = np.bincount((labels * size[1] + classes).ravel(), minlength=np.prod(size))
    counts = counts.reshape(size)
    return merge_alike(labels, counts / counts.sum(axis=1, keepdims=True), SAME_REGION, MAX_REGIONS)


def colour_classes(luv: Floats) -> Ints:
    """By k-means in which smooth areas weigh most, since the eye tells their colours apart best."""
    smooth = np.asarray(cv2.medianBlur(luv, 3), np.float32)
    step = max(1, int(np.sqrt(luv.size / 3 / 1500)))
    roughness = np.linalg.norm((luv - cv2.blur(luv, (3, 3)))[::step, ::step], axis=2).ravel()
    sample, weights = smooth[::step, ::step].reshape(-1, 3), 1 / (1.0 + roughness)
    rng = np.random.default_rng(0)
    labels = kmeans(sample, COLOURS, rng, weights=weights, iterations=6, greedy=False)
    centres = centres_of(sample, labels, weights)
    if len(centres) > 1:
        labels = fcluster(linkage(centres, "average"), SAME_COLOUR, "distance")[labels] - 1
    classes = nearest_centre(luv.reshape(-1, 3), centres_of(sample, labels, weights))
    return classes.reshape(luv.shape[:2])


def j_image(classes: Ints, spacing: int) -> Floats:
    """(h, w): in a round window, the scatter of positions between classes over that within."""
    sampled = _j_values(
        np.ascontiguousarray(classes[spacing // 2 :: spacing, spacing // 2 :: spacing])
    )
    enlarged = cv2.resize(sampled, classes.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return cast(Floats, enlarged)


@kernel
def _j_values(classes: Ints) -> Floats:
    height, width = classes.shape
    result, kinds = np.zeros((height, width), np.float32), classes.max() + 1
    sums = np.zeros((kinds, 4), np.float32)  # count, y, x, squares
    for y in range(height):
        for x in range(width):
            for sample in range(len(WINDOW)):
                down, across = WINDOW[sample, 0], WINDOW[sample, 1]
                row, column = y + down, x + across
                if 0 <= row < height and 0 <= column < width:
                    kind = classes[row, column]
                    sums[kind, 0] += 1
                    sums[kind, 1] += down
                    sums[kind, 2] += across
                    sums[kind, 3] += down * down + across * across
            count = ys = xs = squares = explained = 0.0
            for kind in range(kinds):
                if sums[kind, 0]:
                    count, squares = count + sums[kind, 0], squares + sums[kind, 3]
                    ys, xs = ys + sums[kind, 1], xs + sums[kind, 2]
                    explained += (sums[kind, 1] ** 2 + sums[kind, 2] ** 2) / sums[kind, 0]
                    sums[kind, 0] = sums[kind, 1] = sums[kind, 2] = sums[kind, 3] = 0
            result[y, x] = (explained - (ys**2 + xs**2) / count) / max(squares - explained, 1e-3)
    return result


def _seeds(j: Floats, regions: Ints, least: int) -> Ints:
    """Each region's large valleys, under the threshold that gives most; -1 elsewhere.

    A region with fewer than two stays whole.
    """
    seeds, next_seed = regions.copy(), regions.max() + 1
    for region, box in enumerate(ndimage.find_objects(regions + 1)):
        inside, values = regions[box] == region, j[box]
        if np.count_nonzero(inside) < 2 * least:
            continue
        mean, deviation = values[inside].mean(), values[inside].std()
        trials = (_valleys(inside & (values <= mean + a * deviation), least) for a in THRESHOLDS)
        parts, large = max(trials, key=lambda trial: trial[1].sum())
        if large.sum() > 1:
            names = np.where(large, next_seed + np.cumsum(large) - 1, -1)
            seeds[box][inside] = names[parts[inside]]
            next_seed += large.sum()
    return seeds


def _valleys(low: Bools, least: int) -> tuple[Ints, Bools]:
    """The connected parts, from 1 up, and whether each is large."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(low.view(np.uint8), connectivity=4)
    return np.asarray(parts, np.int32), (stats[:, cv2.CC_STAT_AREA] >= least) & (
        np.arange(len(stats)) > 0
    )


def _annex_valleys(j: Floats, seeds: Ints, regions: Ints) -> None:
    """What is left and lower than its average joins a seed, if it touches only that one."""
    if not (free := seeds < 0).any():
        return
    means = np.bincount(regions[free], j[free], regions.max() + 1)
    means = means / np.bincount(regions[free], minlength=len(means)).clip(1)
    low = free & (j < means[regions])
    low[1:] &= regions[1:] == regions[:-1]  # so that no part spans two regions
    low[:, 1:] &= regions[:, 1:] == regions[:, :-1]
    parts, large = _valleys(low, 0)
    touches = np.zeros((len(large), seeds.max() + 2), bool)
    for part, seed, region in [(parts, seeds, regions), (parts.T, seeds.T, regions.T)]:
        for here, there in [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])]:
            same = (region[here] == region[there]) & (part[here] > 0)
            touches[part[here][same], seed[there][same]] = True
    owners = np.where(touches[:, :-1].sum(axis=1) == 1, touches.argmax(axis=1), -1)
    seeds[low] = owners[parts[low]]


@kernel
def _flood(j: Floats, seeds: Ints, regions: Ints) -> None:
    """Pixel by pixel, the lowest first, each seed takes what is left of its region."""
    height, width = j.shape
    queue = [0]  # J, and below it the pixel, in one number
    queue.pop()
    for y in range(height):
        for x in range(width):
            upright = min(seeds[max(y - 1, 0), x], seeds[min(y + 1, height - 1), x])
            level = min(seeds[y, max(x - 1, 0)], seeds[y, min(x + 1, width - 1)])
            if seeds[y, x] >= 0 and min(upright, level) < 0:
                queue.append(y * width + x)
    while queue:
        y, x = divmod(heapq.heappop(queue) & 0xFFFFFFFF, width)
        for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            inside = 0 <= row < height and 0 <= column < width
            if inside and seeds[row, column] < 0 and regions[row, column] == regions[y, x]:
                seeds[row, column] = seeds[y, x]
                height_key = int(min(max(j[row, column], 0), 1000) * 1e6)
                heapq.heappush(queue, height_key << 32 | row * width + column)
