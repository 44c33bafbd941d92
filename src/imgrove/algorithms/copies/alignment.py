"""Tells whether two small pictures are copies, by laying one over the other.

An embedding cannot tell: it puts a second photograph of a scene as close as a cropped copy.
"""

import numpy as np

from imgrove.algorithms.numerics.kernels import kernel
from imgrove.base.arrays import Floats, Ints, Numbers

SIDE = 64
MAX_SHIFT = 0.25  # of the frame, at any edge
BUSY = 0.4  # a picture with edges in less of its frame than this is a simple one


def pyramid(pictures: Numbers) -> tuple[Floats, Floats, Floats, Floats]:
    """(n, 64, 64, 3) bytes as blurred grey at 16, 32 and 64 pixels, and then colour at 16."""
    colour = pictures.transpose(0, 3, 1, 2).astype(np.float32, order="C")
    grey = np.einsum("ncyx,c->nyx", colour, np.array([0.299, 0.587, 0.114], np.float32))
    coarse, middle, fine = (_reduced(grey, side) for side in (16, 32, 64))
    return coarse, middle, fine, _reduced(colour, 16, edge="reflect")


def _reduced(planes: Floats, side: int, edge: str = "nearest") -> Floats:
    """Averaging and blurring are linear along each axis, so they are two matrix products."""
    from scipy.ndimage import gaussian_filter1d

    averaging = np.eye(side, dtype=np.float32).repeat(SIDE // side, axis=1) * (side / SIDE)
    mix = gaussian_filter1d(averaging, 0.8, axis=0, mode=edge)
    return mix @ (planes.reshape(-1, SIDE) @ mix.T).reshape(*planes.shape[:-1], side)


@kernel
def compare(
    coarse: Floats, middle: Floats, fine: Floats, tints: Floats, pairs: Ints
) -> tuple[Floats, Floats]:
    """(pairs, 3) once aligned: the mismatch of edges overall and at its worst, and of colour.

    And (pairs, 4) each warp, which takes a place in the first picture to the second: its shift
    and its stretch about the centre, across and then down, as shares of the frame.
    """
    result, warps = np.full((len(pairs), 3), np.inf, np.float32), np.zeros((len(pairs), 4))
    for index in range(len(pairs)):
        a, b = pairs[index]
        warp = warps[index]
        if _align(coarse[a], coarse[b], warp, 8) > 0.5:
            continue
        if _align(middle[a], middle[b], warp, 4) > 0.3:
            continue
        _align(fine[a], fine[b], warp, 2)
        result[index, 0], result[index, 1] = _edge_mismatch(fine[a], _warped(fine[b], warp))
        tint = 0.0
        for channel in range(3):
            gaps = np.abs(_warped(tints[b, channel], warp) - tints[a, channel])
            tint = max(tint, np.nanmean(gaps))
        result[index, 2] = tint
    return result, warps


@kernel
def _warped(picture: Floats, warp: Floats) -> Floats:
    """Resampled bilinearly, with NaN where it has no pixels."""
    side = len(picture)
    result, centre = np.full((side, side), np.nan, np.float32), (side - 1) / 2
    for row in range(side):
        y = row + warp[2] * side + warp[3] * (row - centre)
        for column in range(side):
            x = column + warp[0] * side + warp[1] * (column - centre)
            if 1 <= x <= side - 2 and 1 <= y <= side - 2:  # blurring distorts the very edge
                left, top = min(int(x), side - 2), min(int(y), side - 2)
                u, v = x - left, y - top
                upper = (1 - u) * picture[top, left] + u * picture[top, left + 1]
                lower = (1 - u) * picture[top + 1, left] + u * picture[top + 1, left + 1]
                result[row, column] = (1 - v) * upper + v * lower
    return result


@kernel
def _align(fixed: Floats, moving: Floats, warp: Floats, steps: int) -> float:
    """Improve `warp` by Gauss-Newton steps (Lucas and Kanade). Returns the edges' mismatch."""
    side, slope = len(fixed), np.empty(4)
    for _ in range(steps):
        moved = _warped(moving, warp)
        normal, target = np.zeros((4, 4)), np.zeros(4)
        for row in range(1, side - 1):
            for column in range(1, side - 1):
                across = moved[row, column + 1] - moved[row, column - 1]
                down = moved[row + 1, column] - moved[row - 1, column]
                if np.isnan(across + down):
                    continue
                across = (across + fixed[row, column + 1] - fixed[row, column - 1]) / 4
                down = (down + fixed[row + 1, column] - fixed[row - 1, column]) / 4
                slope[0], slope[1] = across * side, across * (column - (side - 1) / 2)
                slope[2], slope[3] = down * side, down * (row - (side - 1) / 2)
                for i in range(4):
                    target[i] += slope[i] * (fixed[row, column] - moved[row, column])
                    for j in range(4):
                        normal[i, j] += slope[i] * slope[j]
        for i in range(4):
            normal[i, i] += 1e-3 * normal[i, i] + side**4 / 100  # damped, for blank pictures
        warp += np.linalg.solve(normal, target)
        if max(abs(warp[0]) + abs(warp[1]) / 2, abs(warp[2]) + abs(warp[3]) / 2) > MAX_SHIFT:
            return np.inf
    return _edge_mismatch(fixed, _warped(moving, warp))[0]


@kernel
def _edge_mismatch(a: Floats, b: Floats) -> tuple[float, float]:
    """The gradients' squared difference over their energy: overall, and in the worst of 8 × 8.

    Any two dots or dashes nearly match, so the first is scaled up for simple pictures.
    """
    side = len(a)
    errors, energies = np.zeros((8, 8)), np.zeros((8, 8))
    for row in range(1, side - 2):
        for column in range(1, side - 2):
            ax, ay = a[row, column + 1] - a[row, column], a[row + 1, column] - a[row, column]
            bx, by = b[row, column + 1] - b[row, column], b[row + 1, column] - b[row, column]
            if not np.isnan(bx + by):
                block = row * 8 // side, column * 8 // side
                errors[block] += (ax - bx) ** 2 + (ay - by) ** 2
                energies[block] += ax**2 + ay**2 + bx**2 + by**2 + 1  # 1 for compression noise
    total = max(energies.sum(), 1.0)
    busy = total**2 / max((energies**2).sum(), 1.0) / 64
    return errors.sum() / total * max(1.0, BUSY / busy) ** 1.5, (
        errors / (energies + total / 64)
    ).max()
