"""Which segments join, and smooth curves through those that continue each other."""

import numpy as np
from scipy.interpolate import CubicSpline

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Bools, Floats, Ints
from imgrove.features.strokes.frames import meet
from imgrove.features.strokes.identification import GAP

CORNER = np.cos(np.radians(65))  # a sharper turn is not smoothed
# A least-squares line crosses an even curve at these shares of its length.
CROSSINGS = 0.5 + np.array([[-1], [1]]) / np.sqrt(12)


def joins_of(frames: Floats) -> Ints:
    """(j, 2) pairs of frames, one of which ends at the other or crosses it."""
    return np.argwhere(_adjacency(frames))


def splines_of(segments: Floats, joins: Ints) -> list[Floats]:
    """For each smooth run of segments, its (pieces, 4, 2) cubic Bézier control points."""
    ends, mate = segments.reshape(-1, 2), _continuations(segments, joins)
    splines, done = [], set()
    for start in sorted(range(len(ends)), key=lambda end: end in mate):  # open runs first
        run, end = [], start
        while end >= 0 and end // 2 not in done:
            done.add(end // 2)
            run.append(ends[[end, end ^ 1]])
            end = mate.get(end ^ 1, -1)
        if run:
            splines.append(_through(run, closed=end == start))
    return splines


def _continuations(segments: Floats, joins: Ints) -> dict[int, int]:
    """Pairs of ends, numbered 2 × segment + side: the closest and straightest first."""
    ends, lengths = segments.reshape(-1, 2), np.linalg.norm(np.diff(segments, axis=1), axis=2)
    outward = (segments - segments[:, ::-1]).reshape(-1, 2) / lengths.repeat(2, 0).clip(1e-300)
    pairs = (2 * joins[:, None] + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])).reshape(-1, 4, 2)
    gaps = np.linalg.norm(ends[pairs[..., 0]] - ends[pairs[..., 1]], axis=2)
    (a, b), gaps = pairs[np.arange(len(pairs)), gaps.argmin(axis=1)].T, gaps.min(axis=1)
    straight, room = -(outward[a] * outward[b]).sum(axis=1), lengths[joins, 0].min(axis=1)
    mate: dict[int, int] = {}
    for pair in np.argsort(gaps / room.clip(1e-300) - straight):
        fits = straight[pair] > CORNER and gaps[pair] < room[pair]
        if fits and a[pair] not in mate and b[pair] not in mate:
            mate |= {int(a[pair]): int(b[pair]), int(b[pair]): int(a[pair])}
    return mate


def _through(run: list[Floats], *, closed: bool) -> Floats:
    inner = np.concatenate([start + CROSSINGS * (stop - start) for start, stop in run])
    knots = np.vstack([inner, inner[0]] if closed else [run[0][0], inner, run[-1][1]])
    if len(run) == 1:
        return np.linspace(run[0][0], run[0][1], 4)[None]
    steps = np.linalg.norm(np.diff(knots, axis=0), axis=1)
    at = np.cumsum([0, *steps.clip(1e-6 * steps.max())])
    slopes = CubicSpline(at, knots, bc_type="periodic" if closed else "natural")(at, 1)
    handles = np.diff(at)[:, None] / 3
    controls = knots[:-1], knots[:-1] + handles * slopes[:-1], knots[1:] - handles * slopes[1:]
    return np.stack([*controls, knots[1:]], axis=1)


@kernel
def _adjacency(frames: Floats) -> Bools:
    near = np.zeros((len(frames), len(frames)), np.bool_)
    for a in range(len(frames)):
        for b in range(a + 1, len(frames)):
            near[a, b] = meet(frames[a], frames[b], GAP)
    return near
