"""Thins ink to its centre line (Guo and Hall, 1989, algorithm A1)."""

import numpy as np

from imgrove.algorithms.numerics.kernels import inlined, kernel
from imgrove.base.arrays import Bools, Ints


def centre_line(mask: Bools) -> Bools:
    """Lines one pixel wide, with the same 8-connected parts and holes as the (h, w) mask."""
    padded = np.ascontiguousarray(np.pad(mask, 1))  # so that all ink has eight neighbours
    _peel(padded, np.ascontiguousarray(np.argwhere(padded)))
    return padded[1:-1, 1:-1]


@kernel
def _peel(ink: Bools, places: Ints) -> None:
    """Takes a layer from two opposite sides in turn, which keeps the line in the middle.

    `places` are the (n, 2) rows and columns of the ink. Both arrays are overwritten.
    """
    remaining, side, idle_turns = len(places), 1, 0
    is_spare = np.empty(remaining, np.bool_)
    while idle_turns < 2:
        # All are judged before any goes, or a stroke would be eaten in the order of the scan.
        for pixel in range(remaining):
            is_spare[pixel] = _is_spare(ink, places[pixel, 0], places[pixel, 1], side)
        kept = 0
        for pixel in range(remaining):
            row, column = places[pixel, 0], places[pixel, 1]
            if is_spare[pixel]:
                ink[row, column] = False
            else:
                places[kept, 0], places[kept, 1] = row, column
                kept += 1
        idle_turns = idle_turns + 1 if kept == remaining else 0
        remaining, side = kept, -side


@inlined
def _is_spare(ink: Bools, row: int, column: int, side: int) -> bool:
    """A `side` of -1 turns the compass by half, and so peels the opposite side."""
    north, south = ink[row - side, column], ink[row + side, column]
    west, east = ink[row, column - side], ink[row, column + side]
    north_west, north_east = ink[row - side, column - side], ink[row - side, column + side]
    south_west, south_east = ink[row + side, column - side], ink[row + side, column + side]
    # The separate runs of ink around it. With two it is a bridge, and with none a hole would open.
    runs = (
        int(not north and (north_east or east))
        + int(not east and (south_east or south))
        + int(not south and (south_west or west))
        + int(not west and (north_west or north))
    )
    # The neighbours in pairs, both ways round. One inked pair is a line's end, and four a dent.
    pairs_before = (
        int(north_west or north)
        + int(north_east or east)
        + int(south_east or south)
        + int(south_west or west)
    )
    pairs_after = (
        int(north or north_east)
        + int(east or south_east)
        + int(south or south_west)
        + int(west or north_west)
    )
    is_sheltered = east and (north or north_east or not south_east)
    return runs == 1 and 2 <= min(pairs_before, pairs_after) <= 3 and not is_sheltered
