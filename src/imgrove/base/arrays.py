"""The kinds of array that pass between modules, and ways to take a few of their rows at a time.

Docstrings give the shapes.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Numbers = NDArray[np.integer[Any] | np.floating[Any]]  # pixels, and whatever OpenCV gives

BLOCK_VALUES = 1 << 22  # the most values in one temporary matrix


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices over `rows`, short enough that a (slice, width) temporary stays small."""
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def thinned(rows: Ints, most: int) -> Ints:
    """At most `most` of `rows`, evenly spaced."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
