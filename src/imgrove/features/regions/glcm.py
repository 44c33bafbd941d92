"""Texture: statistics of grey-level co-occurrence matrices in small windows."""

import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints

WINDOW, STRIDE, LEVELS = 8, 4, 32
PAIRS = 2 * WINDOW * (WINDOW - 1)  # side by side, and one above the other
SURPRISE = np.log(2 * PAIRS / np.arange(2 * PAIRS + 1).clip(1))  # of a cell, by its count


def window_statistics(grey: Ints) -> Floats:
    """(rows, columns, 4) the energy, entropy, contrast and homogeneity of each window."""
    return _statistics(grey // np.uint8(256 // LEVELS))


def window_owners(labels: Ints) -> tuple[Ints, Ints]:
    """For each window, the region that holds all of it or -1, and the region at its middle."""
    windows = np.lib.stride_tricks.sliding_window_view(labels, (WINDOW, WINDOW))[::STRIDE, ::STRIDE]
    middle = windows[..., WINDOW // 2, WINDOW // 2]
    return np.where((windows == middle[..., None, None]).all(axis=(2, 3)), middle, -1), middle


@kernel
def _statistics(levels: Ints) -> Floats:
    """Each statistic is a mean over the window's pairs, so empty cells cost nothing."""
    rows, columns = (len(levels) - WINDOW) // STRIDE + 1, (levels.shape[1] - WINDOW) // STRIDE + 1
    result = np.zeros((rows, columns, 4))
    cells, pairs = np.zeros((LEVELS, LEVELS), np.int64), np.empty((PAIRS, 2), np.int64)
    for row in range(rows):
        for column in range(columns):
            y, x, pair = row * STRIDE, column * STRIDE, 0
            for i in range(WINDOW):
                for k in range(WINDOW - 1):
                    pairs[pair, 0], pairs[pair, 1] = levels[y + i, x + k], levels[y + i, x + k + 1]
                    pair += 1
                    pairs[pair, 0], pairs[pair, 1] = levels[y + k, x + i], levels[y + k + 1, x + i]
                    pair += 1
            for pair in range(PAIRS):
                cells[pairs[pair, 0], pairs[pair, 1]] += 1
                cells[pairs[pair, 1], pairs[pair, 0]] += 1
            for pair in range(PAIRS):
                a, b = pairs[pair, 0], pairs[pair, 1]
                result[row, column, 0] += cells[a, b] / (2 * PAIRS)
                result[row, column, 1] += SURPRISE[cells[a, b]]
                result[row, column, 2] += (a - b) ** 2
                result[row, column, 3] += 1 / (1 + abs(a - b))
            for pair in range(PAIRS):
                cells[pairs[pair, 0], pairs[pair, 1]] = cells[pairs[pair, 1], pairs[pair, 0]] = 0
    return result / PAIRS
