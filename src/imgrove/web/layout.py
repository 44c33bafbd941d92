"""Places prototypes near their positions on the principal plane, with none hiding another."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from imgrove.numerics.distances import squared_distances


def on_grid(positions: list[tuple[float, float]]) -> tuple[int, list[list[int]]]:
    """The side of a square grid, and the (column, row) of each position."""
    side = max(6, int(np.ceil(np.sqrt(1.6 * len(positions)))))
    if not positions:
        return side, []
    points = np.array(positions, float) - np.min(positions, axis=0)
    points *= (side - 1) / points.max(axis=0).clip(1e-12)
    cells = np.indices((side, side)).reshape(2, -1).T
    _, chosen = linear_sum_assignment(squared_distances(points, cells.astype(float)))
    return side, cells[chosen].tolist()
