"""Geometrical frame identification: split points until each part is straight, then merge."""

import numpy as np
from scipy.spatial import KDTree

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints
from imgrove.features.strokes.frames import (
    BOUND,
    FRAME,
    MISFIT,
    OUTSKIRTS,
    SOM_STEPS,
    adjacent,
    bifurcate,
    fit_frame,
    gap_to_frame,
    meet,
)

MAX_FRAMES = 4096
GAP = 4.0  # scatter bounds: parts so far apart are neighbours
MERGING_GAP = 8.0  # a stroke may be cut by one that crosses it
SCRAP = 3  # a scrap has this many times fewer points than a neighbour
SETTLING_ROUNDS = 2


def identify_frames(points: Floats, n: float, seed: int) -> tuple[Floats, Ints]:
    """The frames of (m, 2) distinct points, and each point's frame."""
    if len(points) < 2:
        return np.c_[points, points, np.ones((len(points), FRAME - 4))], np.zeros(len(points), int)
    points, n = np.ascontiguousarray(points, float), float(n)
    spacing = KDTree(points).query(points, [2])[0].ravel()
    labels = _split(points, spacing, n, np.random.default_rng(seed).random(2 * SOM_STEPS))
    for _ in range(SETTLING_ROUNDS):
        frames, labels = _merge(points, spacing, labels, n)
        labels = _reassign(points, frames, labels, True)
        # A frame must reach the points that it has just taken, or a crossing stroke gets them.
        labels = _reassign(points, _frames_of(points, spacing, labels, n), labels, False)
    frames, labels = _merge(points, spacing, labels, n)
    used, labels = np.unique(labels, return_inverse=True)
    return frames[used], labels


@kernel
def _split(points: Floats, spacing: Floats, n: float, draws: Floats) -> Ints:
    order, labels, frame = np.arange(len(points)), np.zeros(len(points), np.int64), np.empty(FRAME)
    ranges, made, accepted = np.zeros((2 * MAX_FRAMES, 2), np.int64), 1, 0
    ranges[0, 1] = len(points)
    for turn in range(len(ranges) - 1):
        if turn == made:
            break
        start, stop = ranges[turn, 0], ranges[turn, 1]
        rows = order[start:stop]
        fit_frame(points, spacing, rows, n, frame)
        # As in the paper, the whole is always split once.
        if len(rows) > 1 and made + 2 < len(ranges) and (turn == 0 or frame[MISFIT] >= 1):
            middle = start + bifurcate(points, rows, draws[turn % SOM_STEPS :])
            ranges[made, 0], ranges[made, 1] = start, middle
            ranges[made + 1, 0], ranges[made + 1, 1] = middle, stop
            made += 2
        else:
            for row in rows:
                labels[row] = accepted
            accepted += 1
    return labels


@kernel
def _merge(points: Floats, spacing: Floats, labels: Ints, n: float) -> tuple[Floats, Ints]:
    """Each part in turn takes the neighbour with which it fits best, while any is accepted."""
    count = labels.max() + 1
    head, following = np.full(count, -1), np.empty(len(labels), np.int64)  # linked lists of rows
    for row in range(len(labels)):
        following[row], head[labels[row]] = head[labels[row]], row
    frames, trial, rows = np.zeros((count, FRAME)), np.empty(FRAME), np.empty_like(following)
    for part in range(count):
        if head[part] >= 0:
            fit_frame(points, spacing, rows[: _list(head[part], following, rows)], n, frames[part])
    for part in range(count):
        while head[part] >= 0:
            listed, best, least = _list(head[part], following, rows), -1, 1.0
            for other in range(count):
                if (
                    other != part
                    and head[other] >= 0
                    and adjacent(frames[part], frames[other], MERGING_GAP)
                ):
                    both = listed + _list(head[other], following, rows[listed:])
                    fit_frame(points, spacing, rows[:both], n, trial)
                    if trial[MISFIT] < least:
                        best, least = other, trial[MISFIT]
            if best < 0:
                break
            following[rows[listed - 1]], head[best] = head[best], -1
            fit_frame(points, spacing, rows[: _list(head[part], following, rows)], n, frames[part])
    labels = labels.copy()
    for part in range(count):
        for row in rows[: _list(head[part], following, rows)]:
            labels[row] = part
    return frames, labels


@kernel
def _list(row: int, following: Ints, rows: Ints) -> int:
    count = 0
    while row >= 0:
        rows[count], row = row, following[row]
        count += 1
    return count


@kernel
def _frames_of(points: Floats, spacing: Floats, labels: Ints, n: float) -> Floats:
    frames = np.zeros((labels.max() + 1, FRAME))
    for part in range(len(frames)):
        rows = np.flatnonzero(labels == part)
        if len(rows):
            fit_frame(points, spacing, rows, n, frames[part])
    return frames


@kernel
def _reassign(points: Floats, frames: Floats, labels: Ints, dissolving: bool) -> Ints:
    """Points move to the nearest frame. If `dissolving`, only those of one that others cover.

    The map cuts across strokes, which leaves scraps of one among the points of another.
    """
    sizes, order = np.zeros(len(frames), np.int64), np.empty(len(frames), np.int64)
    for label in labels:
        sizes[label] += 1
    labels, alive = labels.copy(), sizes > 0
    for part in range(len(frames)):
        near = 0
        for other in range(len(frames) if alive[part] else 0):
            if other != part and alive[other] and meet(frames[part], frames[other], GAP):
                order[near], near = other, near + 1
        if not near:
            continue
        rows, covered = np.flatnonzero(labels == part), True
        homes, beyond = np.empty(len(rows), np.int64), 0.0
        if dissolving and len(rows) * SCRAP < sizes[order[:near]].max():
            beyond = 1 / SCRAP  # one that cuts a corner lies where its neighbours would meet
        for place, row in enumerate(rows):
            x, y = points[row, 0], points[row, 1]
            least = np.inf if dissolving else gap_to_frame(frames[part], x, y)
            homes[place] = part
            for other in order[:near]:
                gap = gap_to_frame(frames[other], x, y, beyond)
                if gap < least:
                    homes[place], least = other, gap
            covered &= least <= frames[homes[place], BOUND] + frames[homes[place], OUTSKIRTS]
        if covered or not dissolving:
            alive[part] = not dissolving
            for place, row in enumerate(rows):
                labels[row] = homes[place]
    return labels
