"""The frame of one set of points, and the test that accepts it (Arnonkijpanich, section 4.3)."""

import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints

# A frame is a row: the two ends of its principal line, and then these.
OUTSKIRTS, BOUND, MISFIT = 4, 5, 6
FRAME = 7
LEAST_DEVIATION = 0.25  # of the mean spacing: on a regular grid there is none, and n would be idle
MAX_SAMPLES = 48  # along a line
SOM_STEPS = 400


@kernel
def fit_frame(points: Floats, spacing: Floats, rows: Ints, n: float, frame: Floats) -> None:
    """Fill in the frame of points[rows]. A misfit below 1 accepts it.

    `spacing` is each point's distance to its nearest neighbour.
    """
    count = len(rows)
    x = y = mean = squares = xx = xy = yy = 0.0
    for row in rows:
        x, y = x + points[row, 0] / count, y + points[row, 1] / count
        mean, squares = mean + spacing[row] / count, squares + spacing[row] ** 2 / count
    for row in rows:
        dx, dy = points[row, 0] - x, points[row, 1] - y
        xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
    angle = np.arctan2(2 * xy, xx - yy) / 2
    cos, sin, along, across = np.cos(angle), np.sin(angle), np.empty(count), np.empty(count)
    first = last = projection = farthest = 0.0
    for place, row in enumerate(rows):
        dx, dy = points[row, 0] - x, points[row, 1] - y
        along[place], across[place] = dx * cos + dy * sin, dy * cos - dx * sin
        first, last = min(first, along[place]), max(last, along[place])
        projection += abs(across[place]) / count
        farthest = max(farthest, abs(across[place]))
    frame[0], frame[1] = x + first * cos, y + first * sin
    frame[2], frame[3] = x + last * cos, y + last * sin
    frame[OUTSKIRTS] = outskirts = max(mean, projection)
    deviation = max(np.sqrt(max(squares - mean**2, 0)), LEAST_DEVIATION * mean)
    frame[BOUND] = bound = mean + n * deviation  # equation 4.1
    # An average alone would let a long line swallow a short branch.
    frame[MISFIT] = farthest / (3 * projection + 1.5 * bound)
    if frame[MISFIT] < 1:
        samples = min(MAX_SAMPLES, 2 + int((last - first) / mean))
        frame[MISFIT] = _mean_gap(along, across, first, last, outskirts, samples) / bound


@kernel
def _mean_gap(
    along: Floats, across: Floats, first: float, last: float, outskirts: float, samples: int
) -> float:
    """From samples on the line and on both outskirts, to their nearest points."""
    total = 0.0
    for sample in range(samples):
        at = first + (last - first) * (sample + 0.5) / samples
        for side in range(-1, 2):
            least = np.inf
            for place in range(len(along)):
                least = min(
                    least, (along[place] - at) ** 2 + (across[place] - side * outskirts) ** 2
                )
            total += np.sqrt(least)
    return total / (3 * samples)


@kernel
def bifurcate(points: Floats, rows: Ints, draws: Floats) -> int:
    """Train a map of two neurons, and put the first one's rows first. Returns how many.

    `draws` are uniform random numbers. The points are distinct, so both neurons win some.
    """
    neurons, start = np.empty((2, 2)), int(draws[0] * len(rows))
    steps = min(SOM_STEPS, 8 * len(rows))
    for neuron in range(2):
        for axis in range(2):
            neurons[neuron, axis] = points[rows[(start + neuron) % len(rows)], axis]
    for step in range(steps):
        row, rate = rows[int(draws[step] * len(rows))], 0.3 * (1 - step / steps) ** 2
        winner = _winner(neurons, points[row, 0], points[row, 1])
        for axis in range(2):
            neurons[winner, axis] += rate * (points[row, axis] - neurons[winner, axis])
    won = 0
    for place in range(len(rows)):
        if _winner(neurons, points[rows[place], 0], points[rows[place], 1]) == 0:
            rows[won], rows[place] = rows[place], rows[won]
            won += 1
    return min(max(won, 1), len(rows) - 1)


@kernel
def _winner(neurons: Floats, x: float, y: float) -> int:
    first = (neurons[0, 0] - x) ** 2 + (neurons[0, 1] - y) ** 2
    return int((neurons[1, 0] - x) ** 2 + (neurons[1, 1] - y) ** 2 < first)


@kernel
def gap_to_frame(frame: Floats, x: float, y: float, beyond: float = 0.0) -> float:
    """`beyond` prolongs each end, by that share of the frame's length."""
    dx, dy = frame[2] - frame[0], frame[3] - frame[1]
    share = ((x - frame[0]) * dx + (y - frame[1]) * dy) / max(dx * dx + dy * dy, 1e-300)
    share = min(max(share, -beyond), 1 + beyond)
    return np.sqrt((frame[0] + share * dx - x) ** 2 + (frame[1] + share * dy - y) ** 2)


@kernel
def adjacent(a: Floats, b: Floats, reach: float) -> bool:
    """Whether an end of one frame is within `reach` scatter bounds of the other, widths aside."""
    gap = min(
        min(gap_to_frame(a, b[0], b[1]), gap_to_frame(a, b[2], b[3])),
        min(gap_to_frame(b, a[0], a[1]), gap_to_frame(b, a[2], a[3])),
    )
    return gap <= reach * max(a[BOUND], b[BOUND]) + a[OUTSKIRTS] + b[OUTSKIRTS]


@kernel
def meet(a: Floats, b: Floats, reach: float) -> bool:
    """Whether the frames are adjacent, or cross, which they may do far from any end."""
    return adjacent(a, b, reach) or (_straddles(a, b) and _straddles(b, a))


@kernel
def _straddles(a: Floats, b: Floats) -> bool:
    """Whether the ends of `a` lie on opposite sides of the line through `b`."""
    dx, dy = b[2] - b[0], b[3] - b[1]
    first, last = (a[0] - b[0]) * dy - (a[1] - b[1]) * dx, (a[2] - b[0]) * dy - (a[3] - b[1]) * dx
    # Collinear segments differ in side only by rounding.
    return first * last < 0 and abs(first - last) > 1e-9 * (dx * dx + dy * dy)
